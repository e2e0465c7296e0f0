from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from grader.authoring import Mistake, subject
from grader.authoring.mistakes import Rule
from grader.catalog.attention.mistakes import FAULTS, Faulty, overflows
from grader.catalog.causal_mask import oracle

Masker = Callable[[int], Tensor]


def _attending(faulty: Faulty, masker: Masker = oracle.create_causal_mask, **others: Any) -> Any:
    return subject(oracle, causal_attention=lambda Q, K, V: faulty(Q, K, V, masker(Q.size(1)))[0], **others)


def _allowing(rule: Callable[[Tensor, Tensor], Tensor]) -> list[Any]:
    """The wrong mask is returned, or applied, or both."""

    def masker(length: int) -> Tensor:
        return rule(torch.arange(length)[:, None], torch.arange(length))

    applied = [_attending(Faulty(), masker, create_causal_mask=masker), _attending(Faulty(), masker)]
    return [subject(oracle, create_causal_mask=masker), *applied]


def _additive(wanted: bool) -> Rule:
    return lambda evidence: "mask" if bool(evidence.clue("mask", "additive")) == wanted else None


NAMED = ["missing-scale", "scale-by-dv", "mask-ignored", "mask-fill-zero", "mask-after-softmax"]
EXPLAINED = ["scale-by-dk", "scale-multiplied", "softmax-wrong-dim"]

MISTAKES = [
    Mistake("mask-transposed", *_allowing(lambda i, j: j >= i)),
    Mistake("diagonal-blocked", *_allowing(lambda i, j: j < i)),
    Mistake("sees-one-ahead", *_allowing(lambda i, j: j <= i + 1)),
    Mistake("mask-inverted", *_allowing(lambda i, j: j > i), when=_additive(False)),
    Mistake("additive-mask-returned", *_allowing(lambda i, j: j > i), when=_additive(True)),
    *(Mistake(id, *map(_attending, FAULTS[id]), named=id in NAMED) for id in NAMED + EXPLAINED),
    Mistake("unstable-softmax", when=overflows),
    *map(Mistake, ["cpu-tensor", "forbidden-builtin", "hard-coded-cuda", "stale-cache"]),
]
