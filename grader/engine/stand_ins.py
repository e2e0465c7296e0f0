"""A failing prerequisite's stand-in is its oracle, with leave to use the built-ins."""

from typing import Any

from grader import catalog
from grader.authoring import allowed
from grader.engine import definitions


def stand_in(exercise: str) -> dict[str, Any]:
    oracle = definitions.oracle(exercise)
    return {name: _permit(getattr(oracle, name)) for name in catalog.get(exercise).defines}


def _permit(thing: Any) -> Any:
    if isinstance(thing, type):
        methods = {"forward": allowed()(thing.forward)} if hasattr(thing, "forward") else {}
        return type(thing.__name__, (thing,), methods)
    return allowed()(thing) if callable(thing) else thing
