"""Differences and exceptions, in words and as pictures."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from grader.authoring.mistakes import Verdict
from grader.observations import Array, Failure, Plain
from grader.results import Picture

PICTURE_SIZE = 32

# Advice for exceptions that no known mistake accounts for.
ERROR_ADVICE = {
    r"same device|Expected a 'cuda'": "Make new tensors on the device of an input, and keep a module's tensors "
    "as parameters or buffers, so that they move with it.",
    r"view size is not compatible": "`view` needs its tensor to lie in order in memory. Look at `reshape`.",
    r"cannot be multiplied|must match the size|Expected size for|is invalid for input|broadcast|Dimension out of": (
        "Write the shape that you expect beside each tensor on that line, and compare it with those above."
    ),
    r"before Module.__init__|no attribute '_(modules|parameters)'": "Call `super().__init__()` first in `__init__`.",
    r"^NameError|^UnboundLocalError": "Check the spelling, and that the name is imported or assigned before this line.",
    r"^ModuleNotFoundError|^ImportError": "An answer can import installed packages and the files beside it.",
    r"positional argument|required keyword": "Keep the parameters of the stub, in their order.",
    r"huggingface|Hugging Face|offline": "Grading is offline. Load the model that you are given, not a fixed name.",
    r"scalar type|same dtype|dtype": "Give new tensors the dtype of an input.",
}
USUAL_ADVICE = {
    "shape": "Print the shape after each step, and find the first that isn't what the stub describes.",
    "finite": "Look for an overflow in exp, a division by zero, or 0 times infinity.",
    "missing": "Compare your `return` with the stub's description of the result.",
    "fact": "Read the stub's rules again, and try its example.",
}
VALUE_ADVICE = "Try the stub's example, and compare each step of your code with its description."


def advice(verdict: Verdict) -> str:
    failure = verdict.got.failure
    return error_advice(failure) if failure else USUAL_ADVICE.get(verdict.problem, VALUE_ADVICE)


def error_advice(failure: Failure) -> str:
    if failure.kind == "contract":
        return "Keep the names and the form that the stub gives."
    if failure.frames and re.search(r"\.T\b|\.t\(\)", failure.frames[-1].code) and failure.text.startswith("Runtime"):
        return "`.T` and `.t()` suit plain matrices, not batches of them. Exchange the last two axes only."
    matched = (text for pattern, text in ERROR_ADVICE.items() if re.search(pattern, failure.text))
    return next(matched, "Run the stub's example yourself, and print the values on that line.")


def difference(problem: str, name: str, have: Array | Plain | None, want: Array | Plain) -> str:
    name = plain_name(name)
    if isinstance(have, Array) and isinstance(want, Array):
        return _tensor_difference(problem, name, have, want)
    if isinstance(want, Plain) and want.value is True:
        return f"It should be true that {name}, and it isn't."
    if name.startswith("the result") and isinstance(have, Plain) and isinstance(want, Plain):
        return f"The result should be {want.value}, but it is {str(have.value)[:100]}."
    return f"{name}: expected {_sketch(want)}, got {_sketch(have)}."


def discreet(name: str) -> str:
    """A difference, without the expected value."""
    return f"{plain_name(name)} isn't right yet."


def plain_name(name: str) -> str:
    """Without the number that keeps one case's observations apart from the next one's."""
    return re.sub(r" #\d+$", "", name)


def _sketch(value: Array | Plain | None) -> str:
    if not isinstance(value, Plain):
        return f"a tensor of shape {tuple(value.shape)}" if value else "nothing"
    text = f"{value.value:.6g}" if isinstance(value.value, float) else repr(value.value)
    text = text[2:-2] if re.fullmatch(r"'<.*>'", text) else text
    return text if len(text) <= 200 else f"{text[:200]}..."


def _axes(array: Array) -> list[str]:
    names = array.axes.split()
    return names if len(names) == len(array.shape) else []


def _labelled(numbers: Sequence[int], axes: list[str]) -> str:
    return ", ".join(f"{axis}={number}" for axis, number in zip(axes, numbers)) or ", ".join(map(str, numbers))


def _worst(have: np.ndarray, want: np.ndarray) -> tuple[int, ...]:
    with np.errstate(all="ignore"):
        error = np.where(have == want, 0, np.abs(have - want))
    return tuple(int(i) for i in np.unravel_index(np.argmax(np.where(np.isnan(error), np.inf, error)), want.shape))


def _tensor_difference(problem: str, name: str, have: Array, want: Array) -> str:
    axes = _axes(want)
    if problem == "shape":
        text = f"{name} should have shape ({_labelled(want.shape, axes)}), but has {tuple(have.shape)}."
        if len(have.shape) != len(want.shape):
            return (
                f"{text} That is {len(have.shape)} {'axis' if len(have.shape) == 1 else 'axes'}, not {len(want.shape)}."
            )
        wrong = [axis for axis, a, b in zip(axes, have.shape, want.shape) if a != b]
        return f"{text} Wrong: {', '.join(wrong)}." if wrong else text
    if problem == "device":
        return f"{name} should be on the input's device, cuda, but is on {have.device[:20]}."
    if problem == "dtype":
        why = ", like the input" if "float" in want.dtype else ""  # a mask is bool whatever it is made from
        return f"{name} should be {want.dtype}{why}, but is {have.dtype[:20]}."
    got, expected = have.numpy(), want.numpy()
    at = _worst(got, expected)
    where = f" at [{_labelled(at, axes)}]" if at else ""
    digits = 4 if f"{expected[at]:.4g}" != f"{got[at]:.4g}" else 7
    numbers = f"expected {expected[at]:.{digits}g}, got {got[at]:.{digits}g}"
    state = {"finite": "isn't finite", "zero": "is all zeros"}.get(problem, "differs most")
    return f"{name} {state}{';' if problem == 'zero' and at else ''}{where}: {numbers}."


def picture(verdict: Verdict, drawable: Sequence[str]) -> Picture | None:
    """The last two axes, around the worst value, of the first drawable observation that is wrong."""
    for name in (name for prefix in drawable for name in verdict.expected.values if name.startswith(prefix)):
        have, want = verdict.got.values.get(name), verdict.expected.values[name]
        if name in verdict.right or not (isinstance(have, Array) and isinstance(want, Array)):
            continue
        if have.shape != want.shape or len(_axes(want)) < 2 or verdict.problem not in ("value", "zero", "finite"):
            continue
        *lead, row, column = _worst(have.numpy(), want.numpy())
        starts = [index - index % PICTURE_SIZE for index in (row, column)]
        window: Any = (*lead, *(slice(start, start + PICTURE_SIZE) for start in starts))
        rows, columns = (f"{axis} (from {start})" if start else axis for axis, start in zip(_axes(want)[-2:], starts))
        title = plain_name(name) + (f" at [{_labelled(lead, _axes(want))}]" if lead else "")
        return Picture(title, rows, columns, _cells(want.numpy()[window]), _cells(have.numpy()[window]))
    return None


def _cells(values: np.ndarray) -> list[list[float | None]]:
    return [[float(f"{value:.4g}") if abs(value) < 1e300 else None for value in row] for row in values.tolist()]
