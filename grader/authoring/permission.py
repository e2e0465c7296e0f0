"""Marks the grader's own use of a built-in that the answer may not use."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

permitted = ContextVar("permitted", default=False)


@contextmanager
def allowed() -> Iterator[None]:
    """Lift the exercise's ban for a block or, as a decorator, for a function."""
    token = permitted.set(True)
    try:
        yield
    finally:
        permitted.reset(token)
