"""The lines of JSON that pass between the client and the worker."""

import msgspec
from msgspec import Struct

from grader.program import Program
from grader.results import ExerciseResult


class Setup(Struct):
    """Client to worker, once."""

    exercises: list[str]
    device: str
    fork: bool


class Hello(Struct, tag=True):
    device: str
    confined: bool


class Request(Struct):
    program: Program
    seed: int
    timeout: float


class Graded(Struct, tag=True):
    result: ExerciseResult


class Fault(Struct, tag=True):
    text: str
    usage: bool = False


def line(message: Struct) -> bytes:
    return msgspec.json.encode(message) + b"\n"
