"""Import an exercise's Python side. `oracle` and `mistakes` are for the trusted process."""

import importlib
from functools import cache
from pathlib import Path
from types import ModuleType

from grader import catalog
from grader.authoring import Check, Mistake


@cache
def _module(exercise: str, name: str) -> ModuleType:
    catalog.get(exercise)  # puts a course's folder on the package's path
    return importlib.import_module(f"grader.catalog.{exercise}.{name}")


def checks(exercise: str) -> list[Check]:
    """The scored checks in their order, and then the advice."""
    return sorted(_module(exercise, "checks").CHECKS, key=lambda check: check.weight == 0)


def prepare(exercise: str, root: Path) -> Path:
    """The folder of files that the exercise's probes read, written on first use."""
    folder = root / exercise
    if not folder.exists():
        folder.mkdir(parents=True)
        getattr(_module(exercise, "checks"), "prepare", lambda _: None)(folder)
    return folder


def oracle(exercise: str) -> ModuleType:
    return _module(exercise, "oracle")


def mistakes(exercise: str) -> list[Mistake]:
    known = (catalog.get(exercise).folder / "mistakes.py").exists()
    return list(_module(exercise, "mistakes").MISTAKES) if known else []
