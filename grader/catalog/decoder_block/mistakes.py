from typing import Any

import torch
from torch import Tensor

from grader.authoring import Mistake, fails, subject
from grader.catalog.decoder_block import oracle
from grader.catalog.encoder_block.mistakes import block_mistakes, share, wired


def _faulty(
    inputs: str = "hmm",
    masks: str = "tm",
    layers: tuple[str, str] = ("self_attn", "cross_attn"),
    shared: dict[str, str] | None = None,
    pick: Any = ...,
    **options: Any,
) -> Any:
    """`inputs` spells the cross-attention's query, key and value, and `masks` the mask of each attention."""

    class TransformerDecoderBlock(oracle.TransformerDecoderBlock):
        def __init__(self, *arguments: Any) -> None:
            super().__init__(*arguments)
            share(self, shared)

        def forward(
            self, x: Tensor, memory: Tensor, tgt_mask: Tensor | None = None, memory_mask: Tensor | None = None
        ) -> Tensor:
            causal = torch.ones(x.size(1), x.size(1)).tril()
            choices = {"t": tgt_mask, "m": memory_mask, "-": None, "c": causal if tgt_mask is None else tgt_mask}
            choices["?"] = None if tgt_mask is None else memory_mask  # the wrong mask is tested for None
            first, second = (getattr(self, name) for name in layers)

            def cross(h: Tensor) -> Tensor:
                given = {"h": h, "m": memory, "x": x}
                return second(*(given[name] for name in inputs), choices[masks[1]])[pick]

            return wired(self, x, [lambda h: first(h, h, h, choices[masks[0]])[pick], cross], **options)

    return subject(oracle, TransformerDecoderBlock=TransformerDecoderBlock)


MISTAKES = [
    *block_mistakes(_faulty, sublayers=3, norms=["111", "122", "121", "112", "113", "133"]),
    Mistake("cross-inputs-swapped", *(_faulty(inputs=way) for way in ("mhh", "mmh", "hhm", "hmh"))),
    Mistake("memory-unused", _faulty(inputs="hhh")),
    Mistake("query-from-input", _faulty(inputs="xmm")),
    Mistake(
        "attention-reused",
        _faulty(layers=("self_attn", "self_attn")),
        _faulty(layers=("cross_attn", "cross_attn")),
        _faulty(shared={"cross_attn": "self_attn"}),
    ),
    Mistake("masks-swapped", _faulty(masks="mt")),
    Mistake("mask-reused", _faulty(masks="tt"), _faulty(masks="mm")),
    Mistake("mask-not-passed", *(_faulty(masks=way) for way in ("--", "t-", "-m", "t?"))),
    Mistake("always-causal", _faulty(masks="cm")),
    Mistake("assumes-equal-lengths", when=fails("lengths", although=["values"]), named=False),
]
