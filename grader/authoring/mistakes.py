"""A known mistake is a subject that makes it, or a pattern in the evidence."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from types import ModuleType, SimpleNamespace
from typing import Any

from grader.authoring.checks import Check
from grader.observations import Array, Outcome, Plain


@dataclass(eq=False)
class Verdict:
    """One check's comparison of a subject with the oracle."""

    check: Check
    got: Outcome
    expected: Outcome
    problem: str = ""  # error, missing, shape, dtype, device, finite, zero, value or fact; "" when it passed
    observation: str = ""  # the first one that differs
    text: str = ""
    right: set[str] = field(default_factory=set)  # the observations that agree
    error_ratio: float | None = None

    @property
    def error(self) -> str:
        return self.got.failure.text if self.got.failure else ""


@dataclass
class Evidence:
    """What a rule may look at."""

    verdicts: dict[str, Verdict]
    explained: set[str] = field(default_factory=set)

    @property
    def open(self) -> list[Verdict]:
        """The failed checks that no mistake accounts for yet, in order."""
        return [v for id, v in self.verdicts.items() if v.problem and id not in self.explained]

    def passed(self, *checks: str) -> bool:
        return not any(self.verdicts[id].problem for id in checks)

    def got(self, check: str, observation: str) -> Any:
        """The student's observation, as a NumPy array or a plain value. None if there is none."""
        return unwrap(self.verdicts[check].got.values.get(observation))

    def expected(self, check: str, observation: str) -> Any:
        return unwrap(self.verdicts[check].expected.values[observation])

    def clue(self, check: str, name: str) -> Any:
        return self.verdicts[check].got.clues.get(name)


def unwrap(value: Array | Plain | None) -> Any:
    return value.numpy() if isinstance(value, Array) else value.value if value else None


Rule = Callable[[Evidence], str | None]  # gives the failed check that shows the mistake


class Mistake:
    """`subjects` make the mistake in different ways. With `when` as well, both must fit.

    With neither, `id` names one of the shared patterns. One that isn't `named` is explained to the student, but
    its id stays out of the results.
    """

    def __init__(self, id: str, *subjects: Any, when: Rule | None = None, named: bool = True) -> None:
        self.id, self.subjects, self.when, self.named = id, subjects, when, named


def subject(oracle: ModuleType, **replaced: Any) -> SimpleNamespace:
    """The oracle with some of its names replaced."""
    return SimpleNamespace(**{**vars(oracle), **replaced})


def fails(*checks: str, although: Iterable[str] = ()) -> Rule:
    """One of `checks` fails, and all of `although` pass."""
    controls = tuple(although)

    def rule(evidence: Evidence) -> str | None:
        shown = (v.check.id for v in evidence.open if v.check.id in checks)
        return next(shown, None) if evidence.passed(*controls) else None

    return rule


def raises(pattern: str, *checks: str) -> Rule:
    """An exception matches `pattern`, in one of `checks` or, with none given, in any."""

    def rule(evidence: Evidence) -> str | None:
        among = (v for v in evidence.open if not checks or v.check.id in checks)
        return next((v.check.id for v in among if re.search(pattern, v.error)), None)

    return rule
