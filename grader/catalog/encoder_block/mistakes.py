from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import Any

from torch import Tensor, nn

from grader.authoring import Evidence, Mistake, fails, raises, subject
from grader.catalog.encoder_block import oracle
from grader.catalog.encoder_block.checks import BUILT_IN_ATTENTION, WRONG_DROPOUT, WRONG_FFN

Layer = Callable[[Tensor], Tensor]
Wiring = Callable[[Tensor, Layer, Layer, Layer], Tensor]  # x, sublayer, norm, dropout -> the next x

WIRINGS: dict[str, list[Wiring]] = {
    "pre-norm": [
        lambda x, f, norm, drop: x + drop(f(norm(x))),
        lambda x, f, norm, drop: norm(x) + drop(f(norm(x))),
    ],
    "norm-before-residual": [lambda x, f, norm, drop: x + norm(drop(f(x)))],
    "missing-residual": [
        lambda x, f, norm, drop: norm(drop(f(x))),
        lambda x, f, norm, drop: norm(f(x) + drop(f(x))),
    ],
    "missing-norm": [lambda x, f, norm, drop: x + drop(f(x))],
    "modifies-input": [lambda x, f, norm, drop: norm(x.add_(drop(f(x))))],
}
TRAINING_WIRINGS: dict[str, list[Wiring]] = {
    "missing-dropout": [
        lambda x, f, norm, drop: norm(x + f(x)),
        lambda x, f, norm, drop: norm(x + f(drop(x))),
    ],
    "dropout-on-residual": [
        lambda x, f, norm, drop: norm(drop(x + f(x))),
        lambda x, f, norm, drop: drop(norm(x + f(x))),
    ],
}


def wired(
    block: Any,
    x: Tensor,
    attentions: Sequence[Layer],
    wiring: Wiring | None = None,
    at: Sequence[int] = (),
    norms: str = "123",
    stale: Sequence[int] = (),
    activation: Layer = nn.functional.relu,
    drop_inside: bool = False,
) -> Tensor:
    """A block's forward pass. The sublayers numbered in `at` get `wiring`; those in `stale` add the block's input."""

    def ffn(h: Tensor) -> Tensor:
        hidden = activation(block.ffn[0](h))
        output: Tensor = block.ffn[2](block.dropout(hidden) if drop_inside else hidden)
        return output

    first = x
    for number, f in enumerate([*attentions, ffn]):
        norm = getattr(block, f"norm{norms[number]}")
        if wiring and number in at:
            x = wiring(x, f, norm, block.dropout)
        else:
            x = norm((first if number in stale else x) + block.dropout(f(x)))
    return x


def _subsets(numbers: range) -> Iterator[tuple[int, ...]]:
    return (subset for size in range(len(numbers), 0, -1) for subset in combinations(numbers, size))


def _rate_ignored(evidence: Evidence) -> str | None:
    shows = evidence.passed("values") and evidence.verdicts["drops-nothing"].problem == "value"
    return "drops-nothing" if shows else None


def _mask_kept(evidence: Evidence) -> str | None:
    first_call_right = "output" in evidence.verdicts["later-masks"].right
    return fails("later-masks", although=["values"])(evidence) if first_call_right else None


def _wrong_eps(evidence: Evidence) -> str | None:
    return fails("eps", although=["values"])(evidence) if evidence.verdicts["eps"].problem == "value" else None


def _dropout_misplaced(evidence: Evidence) -> str | None:
    rule = fails("drops-all", although=["values", "drops-nothing"])
    return rule(evidence) if evidence.verdicts["drops-all"].problem == "value" else None


def _partly_detached(evidence: Evidence) -> str | None:
    """Only gradients are wrong. Where one is missing altogether, `detached` says more."""
    verdict = evidence.verdicts["gradients"]
    wrong = verdict.expected.values.keys() - verdict.right
    if verdict.problem != "value" or not all(name.startswith("the gradient of") for name in wrong):
        return None
    return fails("gradients")(evidence) if all(evidence.got("gradients", name).any() for name in wrong) else None


def block_mistakes(faulty: Callable[..., Any], sublayers: int, norms: Sequence[str]) -> list[Mistake]:
    """What goes wrong in any block. `faulty` makes a subject from the options of `wired`, `shared` and `pick`."""

    def anywhere(ways: list[Wiring]) -> list[Any]:
        return [faulty(wiring=way, at=at) for way in ways for at in _subsets(range(sublayers))]

    only_in_training = fails("drops-all", although=["values"])
    return [
        *(Mistake(id, *anywhere(ways)) for id, ways in WIRINGS.items()),
        *(Mistake(id, *anywhere(ways), when=only_in_training) for id, ways in TRAINING_WIRINGS.items()),
        Mistake(
            "missing-dropout",
            *(
                faulty(wiring=TRAINING_WIRINGS["missing-dropout"][0], at=at, drop_inside=True)
                for at in _subsets(range(sublayers))
                if sublayers - 1 in at
            ),
            when=only_in_training,
        ),
        Mistake("residual-from-input", *(faulty(stale=at) for at in _subsets(range(1, sublayers)))),
        Mistake(
            "norm-reused",
            *(faulty(norms=way) for way in norms),
            faulty(shared={f"norm{number + 1}": "norm1" for number in range(1, sublayers)}),
        ),
        Mistake("missing-activation", faulty(activation=lambda h: h)),
        Mistake("wrong-activation", faulty(activation=nn.functional.gelu)),
        Mistake("attention-indexed", faulty(pick=0)),
        Mistake("attention-unpacked", when=raises(r"too many values to unpack \(expected 2", "shape")),
        Mistake("residual-in-place", when=raises("modified by an inplace operation", "gradients")),
        Mistake("built-in-attention", when=raises(BUILT_IN_ATTENTION)),
        Mistake("wrong-ffn-sizes", when=raises(WRONG_FFN)),
        Mistake("dropout-rate-ignored", when=_rate_ignored),
        Mistake("mask-kept", when=_mask_kept, named=False),
        Mistake("wrong-eps", when=_wrong_eps),
        Mistake("wrong-dropout-kind", when=raises(WRONG_DROPOUT), named=False),
        Mistake("dropout-misplaced", when=_dropout_misplaced, named=False),
        Mistake("partly-detached", when=_partly_detached, named=False),
        *map(Mistake, ["cpu-tensor", "detached", "dropout-in-eval", "forbidden-builtin", "layer-created-in-forward"]),
    ]


def share(block: nn.Module, shared: dict[str, str] | None) -> None:
    """Make each key another name for the layer that is its value."""
    for name, original in (shared or {}).items():
        setattr(block, name, getattr(block, original))


def _faulty(
    masking: Callable[[Tensor], Tensor | None] = lambda mask: mask,
    shared: dict[str, str] | None = None,
    pick: Any = ...,
    **options: Any,
) -> Any:
    class TransformerEncoderBlock(oracle.TransformerEncoderBlock):
        self_attn: nn.Module

        def __init__(self, *arguments: Any) -> None:
            super().__init__(*arguments)
            share(self, shared)

        def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
            mask = None if mask is None else masking(mask)
            return wired(self, x, [lambda h: self.self_attn(h, h, h, mask)[pick]], **options)

    return subject(oracle, TransformerEncoderBlock=TransformerEncoderBlock)


MISTAKES = [
    *block_mistakes(_faulty, sublayers=2, norms=["11", "22"]),
    Mistake("mask-not-passed", _faulty(masking=lambda mask: None)),
    Mistake("mask-inverted", _faulty(masking=lambda mask: mask == 0)),
]
