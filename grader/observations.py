"""What a probe saw. This is all that comes back from the student's process, and none of it is a verdict."""

import math
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct

from grader.results import Frame


class Array(Struct, tag=True):
    dtype: str  # the tensor's own dtype; `data` is float32 or float64 whatever it is
    shape: Annotated[list[Annotated[int, Meta(ge=0, le=2**24)]], Meta(max_length=16)]
    data: bytes
    device: str = "cpu"
    axes: str = ""
    call: str = ""

    def __post_init__(self) -> None:
        room = math.prod(size or 1 for size in self.shape)
        if room > 2**32 or len(self.data) != math.prod(self.shape) * self._storage.itemsize:
            raise ValueError("the data doesn't fit the shape")

    @property
    def _storage(self) -> np.dtype[Any]:
        return np.dtype(np.float32 if self.dtype == "float32" else np.float64)

    def numpy(self) -> np.ndarray:
        return np.frombuffer(self.data, self._storage).reshape(self.shape)


class Plain(Struct, tag=True):
    """Anything that is not a tensor, as JSON."""

    value: Any
    call: str = ""


class Failure(Struct, kw_only=True):
    """An exception, in the student's terms."""

    kind: Literal["exception", "contract", "blank", "exit", "memory", "input", "forbidden"]
    text: str
    frames: list[Frame] = []
    call: str = ""
    on_load: bool = False


class Outcome(Struct, tag=True, kw_only=True):
    """One probe's run on one subject. After a failure, `values` holds what was seen before it."""

    check: str
    values: dict[str, Array | Plain] = {}
    failure: Failure | None = None
    clues: dict[str, Any] = {}
    absent: list[str] = []  # optional biases that the subject doesn't have
    unsure: bool = False  # the simulated GPU met something that it can't follow
