"""What a child is told, and the lines of JSON that it sends back."""

from typing import Literal

import msgspec
from msgspec import Struct

from grader.engine.messages import Fault, Request
from grader.observations import Failure, Outcome
from grader.results import Frame

MAX_REPLIES = 2000
MAX_OUTPUT = 4000  # characters that are kept of what an answer prints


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


def read_replies(data: bytes) -> list[Reply]:
    """The replies up to the first that is malformed."""
    replies = []
    for text in data.split(b"\n", MAX_REPLIES)[:MAX_REPLIES]:
        try:
            replies.append(_replies.decode(text))
        except (msgspec.DecodeError, ValueError, RecursionError):
            break
    return replies
