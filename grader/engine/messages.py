"""The lines of JSON that pass between the client, the worker and a child."""

from typing import Literal

import msgspec
from msgspec import Struct

from grader.observations import Failure, Outcome
from grader.program import Program
from grader.results import ExerciseResult, Frame

MAX_REPLIES = 2000
MAX_OUTPUT = 4000  # characters that are kept of what an answer prints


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


class Job(Struct):
    """Worker to child. With no request, the child only tries CUDA."""

    request: Request | None
    files: str
    gpu: Literal["simulated", "elsewhere", "real"]  # "real" runs only the device checks, "elsewhere" only the rest


class Ready(Struct, tag=True):
    """The last word before the student's code runs. Nothing after it can be trusted."""


class Loaded(Struct, tag=True):
    notes: list[str]
    failure: Failure | None = None


class Printed(Struct, tag=True):
    text: str


class Stuck(Struct, tag=True):
    frames: list[Frame]


Reply = Ready | Fault | Loaded | Printed | Stuck | Outcome
_replies = msgspec.json.Decoder(Reply)


def line(message: Struct) -> bytes:
    return msgspec.json.encode(message) + b"\n"


def read_replies(data: bytes) -> list[Reply]:
    """The replies up to the first that is malformed."""
    replies = []
    for text in data.split(b"\n", MAX_REPLIES)[:MAX_REPLIES]:
        try:
            replies.append(_replies.decode(text))
        except (msgspec.DecodeError, ValueError, RecursionError):
            break
    return replies
