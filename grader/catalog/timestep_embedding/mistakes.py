from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from grader.authoring import Evidence, Mistake, fails, subject
from grader.catalog.timestep_embedding import oracle
from grader.catalog.timestep_embedding.oracle import timestep_embedding as right


def _wrong(embed: Callable[[Tensor, int, float], Tensor]) -> Any:
    return subject(oracle, timestep_embedding=lambda t, dim, max_period=10000: embed(t, dim, max_period))


def _exponent_times(factor: Callable[[int], float]) -> Any:
    """`factor` is a function of half the width."""
    return _wrong(lambda t, dim, period: right(t, dim, period ** factor(dim // 2)))


def _interleaved(t: Tensor, dim: int, period: float) -> Tensor:
    return torch.stack(right(t, dim, period).chunk(2, dim=1), dim=2).flatten(1)


def _rising(evidence: Evidence) -> str | None:
    """Rising frequencies make angles too large to compare closely, so only the first two are looked at."""
    if evidence.verdicts["whole"] not in evidence.open or evidence.verdicts["whole"].problem != "value":
        return None
    got, expected = evidence.got("whole", "embedding"), evidence.expected("whole", "embedding")
    if got.shape != expected.shape:
        return None
    half = expected.shape[1] // 2
    t = np.arctan2(expected[:, half - 1], expected[:, -1]) * 10000 ** (1 - 1 / half)  # the slowest pair gives t away
    return "whole" if np.allclose(got[:, :2], np.sin(np.outer(t, [1, 10000 ** (1 / half)])), atol=0.01) else None


MISTAKES = [
    Mistake("sin-cos-swapped", _wrong(lambda t, dim, period: right(t, dim, period).roll(dim // 2, 1))),
    Mistake("sin-cos-interleaved", _wrong(_interleaved)),
    Mistake("half-minus-one", _exponent_times(lambda half: half / max(half - 1, 1))),
    Mistake("exponent-halved", _exponent_times(lambda half: 0.5)),
    Mistake("exponent-doubled", _exponent_times(lambda half: 2)),
    Mistake(
        "timestep-rounded",
        _wrong(lambda t, dim, period: right(t.floor(), dim, period)),
        _wrong(lambda t, dim, period: right(t.round(), dim, period)),
    ),
    Mistake("max-period-ignored", _wrong(lambda t, dim, period: right(t, dim))),
    Mistake("frequencies-rise", when=_rising),
    Mistake("integer-timesteps-fail", when=fails("integer", although=["whole", "fractional"])),
    *map(Mistake, ["cpu-tensor", "detached", "dtype-not-kept", "modifies-input", "squeezes-size-one", "stale-cache"]),
]
