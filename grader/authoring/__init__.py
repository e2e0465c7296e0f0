"""The API for writing an exercise. docs/writing-an-exercise.md is its manual."""

from grader.authoring.calls import Call, Case
from grader.authoring.checks import Check, Tolerance, check
from grader.authoring.examples import Examples
from grader.authoring.lab import Broken, Lab, Named
from grader.authoring.mistakes import Evidence, Mistake, fails, raises, subject
from grader.authoring.permission import allowed

__all__ = [
    "Broken",
    "Call",
    "Case",
    "Check",
    "Evidence",
    "Examples",
    "Lab",
    "Mistake",
    "Named",
    "Tolerance",
    "allowed",
    "check",
    "fails",
    "raises",
    "subject",
]
