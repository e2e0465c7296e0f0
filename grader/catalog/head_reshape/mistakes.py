import torch
from torch import Tensor

from grader.authoring import Mistake, raises, subject
from grader.catalog.head_reshape import oracle

VIEW_ERROR = "view size is not compatible"


def bare_split(x: Tensor, num_heads: int) -> Tensor:
    return x.reshape(x.size(0), num_heads, x.size(1), -1)


def bare_merge(x: Tensor) -> Tensor:
    return x.reshape(x.size(0), x.size(2), -1)


def _dealt_split(x: Tensor, num_heads: int) -> Tensor:
    return torch.stack([x[:, :, h::num_heads] for h in range(num_heads)], dim=1)


def _dealt_merge(x: Tensor) -> Tensor:
    return x.movedim(1, -1).flatten(2)


MISTAKES = [
    Mistake("split-without-transpose", subject(oracle, split_heads=bare_split)),
    Mistake("merge-without-transpose", subject(oracle, merge_heads=bare_merge)),
    Mistake("split-and-merge-without-transpose", subject(oracle, split_heads=bare_split, merge_heads=bare_merge)),
    Mistake(
        "heads-interleaved",
        subject(oracle, split_heads=_dealt_split),
        subject(oracle, merge_heads=_dealt_merge),
        subject(oracle, split_heads=_dealt_split, merge_heads=_dealt_merge),
    ),
    Mistake("merge-needs-contiguous", when=raises(VIEW_ERROR, "merge-shape", "merge", "merge-layouts")),
    *map(Mistake, ["cpu-tensor", "dtype-not-kept", "modifies-input", "squeezes-size-one"]),
]
