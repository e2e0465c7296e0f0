"""The student's side of a run: load the answer, probe it, and send what was seen."""

import builtins
import io
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from grader import catalog
from grader.catalog import Exercise
from grader.engine import definitions
from grader.engine.bans import Ban
from grader.engine.loader import Loader
from grader.engine.probing import Prober, missing_name
from grader.engine.replies import MAX_OUTPUT, Loaded, Printed, Reply
from grader.observations import Failure

FATAL = ("exit", "memory", "input")
Send = Callable[[Reply], object]


def answer(loader: Loader, prober: Prober, send: Send) -> None:
    """Beside a real GPU there are two runs: "real" has the device checks, and "elsewhere" the rest."""
    exercise = catalog.get(loader.program.exercise)
    checks = definitions.checks(exercise.id)
    if prober.gpu != "simulated":
        checks = [check for check in checks if (check.kind == "device") == (prober.gpu == "real")]
    assert prober.ban is not None
    with _captured_output(send), prober.ban.installed(), loader:
        prober.names = names = prober.load()
        failure = None
        if not any(name in names for name in exercise.defines):
            missing = Failure(kind="contract", text=missing_name(exercise.defines[0], names))
            failure = loader.failed.get(exercise.defines[0]) or loader.first_failure or missing
        send(Loaded(loader.notes, failure))
        for check in () if failure else checks:
            outcome = prober.run(check)
            outcome.failure = outcome.failure and loader.blame(outcome.failure)
            send(outcome)
            if outcome.failure and outcome.failure.kind in FATAL:
                break


def prober_for(exercise: Exercise, loader: Loader, seed: int, files: Path, gpu: str) -> Prober:
    def load() -> Mapping[str, Any]:
        return vars(loader.load())

    return Prober(load, f"{seed} {exercise.id}", files, gpu, Ban(exercise.forbidden), loader.labels)


class _Sink(io.RawIOBase):
    """Sends on the start of what is written, and drops the rest."""

    def __init__(self, send: Send) -> None:
        self.send, self.room, self.pieces = send, MAX_OUTPUT + 1, 500

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1

    @property
    def full(self) -> bool:
        return self.room <= 0 or self.pieces <= 0

    def write(self, data: Any) -> int:
        if not self.full:
            text = bytes(data[: 4 * self.room]).decode(errors="replace")
            self.room, self.pieces = self.room - len(text), self.pieces - 1
            self.send(Printed(text))
        return len(data)


@contextmanager
def _captured_output(send: Send) -> Iterator[None]:
    sink, real_print = _Sink(send), builtins.print
    stream = io.TextIOWrapper(sink, encoding="utf-8", errors="replace", line_buffering=True)  # type: ignore[type-var]

    def cheap_print(*args: Any, file: Any = None, **options: Any) -> None:
        """Formatting tensors that nobody will see could use up the answer's time."""
        if not (sink.full and (file or sys.stdout) is stream):
            real_print(*args, file=file, **options)

    with (
        patch.multiple(sys, stdout=stream, stderr=stream, stdin=io.StringIO(), breakpointhook=lambda: None),
        patch.multiple(builtins, print=cheap_print, input=_no_input),
        warnings.catch_warnings(),
    ):
        yield
        if not stream.closed:
            stream.flush()


def _no_input(prompt: object = "") -> str:
    raise EOFError("EOF when reading a line")
