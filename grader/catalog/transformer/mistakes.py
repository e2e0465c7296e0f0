from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from grader.authoring import Evidence, Mistake, fails, raises, subject
from grader.catalog.transformer import oracle
from grader.catalog.transformer.checks import SIZES, STACKS, TOO_SHORT, UNREGISTERED

RIGHT = oracle.Transformer
SIDES = [("src", "tgt"), ("src",), ("tgt",)]
STACK_CHOICES = [tuple(STACKS), *((stack,) for stack in STACKS)]


def _model(**methods: Callable[..., Any]) -> Any:
    return subject(oracle, Transformer=type("Transformer", (RIGHT,), methods))


def _masks(choose: Callable[[Tensor, Tensor, Tensor], tuple[Tensor | None, ...]]) -> Any:
    return _model(masks=lambda self, source, target, past: choose(source, target, past))


def _embedded(way: Callable[[Any, Tensor], Tensor]) -> list[Any]:
    def on(sides: tuple[str, ...]) -> Any:
        def embed(self: Any, side: str, ids: Tensor) -> Tensor:
            return way(self, self.lookup(side, ids)) if side in sides else RIGHT.embed(self, side, ids)

        return _model(embed=embed)

    return [on(sides) for sides in SIDES]


def _shared(stacks: tuple[str, ...]) -> Any:
    def construct(self: Any, *arguments: Any) -> None:
        RIGHT.__init__(self, *arguments)
        for stack in stacks:
            blocks = getattr(self, stack)
            setattr(self, stack, nn.ModuleList([blocks[0]] * len(blocks)))

    return _model(__init__=construct)


def _unchained(stacks: tuple[str, ...]) -> Any:
    def stack(self: Any, blocks: nn.ModuleList, *inputs: Tensor) -> Tensor:
        broken = any(blocks is getattr(self, name) for name in stacks)
        return blocks[-1](*inputs) if broken else RIGHT.stack(self, blocks, *inputs)

    return _model(stack=stack)


def _looked_up_in(table: str) -> Any:
    return _model(lookup=lambda self, side, ids: RIGHT.lookup(self, table, ids))


def _pads_with_zero(self: Any, *arguments: Any) -> None:
    RIGHT.__init__(self, *arguments[:-1])


def _one_side_pads_with_zero(side: str) -> Any:
    def forward(self: Any, src: Tensor, tgt: Tensor) -> Tensor:
        self.not_zero = (src if side == "src" else tgt).ne(0)[:, None, None]
        return RIGHT.forward(self, src, tgt)

    def masks(self: Any, source: Tensor, target: Tensor, past: Tensor) -> tuple[Tensor, ...]:
        source, target = (self.not_zero, target) if side == "src" else (source, self.not_zero)
        return RIGHT.masks(self, source, target, past)

    return _model(forward=forward, masks=masks)


def _shift(way: Callable[[Tensor, int], Tensor]) -> Any:
    return subject(oracle, shift_right=way)


def _blocks_all(evidence: Evidence) -> str | None:
    return fails("values")(evidence) if evidence.clue("values", "blocks_all") else None


def _mask_lacks_axes(evidence: Evidence) -> str | None:
    batch, length = SIZES["B"], SIZES["S"]
    flat = evidence.clue("shape", "mask_shape") in ([batch, length], [batch, 1, length])
    return raises(r"expanded size|must match the size|broadcast", "shape")(evidence) if flat else None


def _rate_ignored(evidence: Evidence) -> str | None:
    return "dropout" if evidence.passed("values") and evidence.verdicts["dropout"].problem == "value" else None


MISTAKES = [
    Mistake(
        "sees-future",
        _masks(lambda source, target, past: (source, target, source)),
        _masks(lambda source, target, past: (source, target & past.T, source)),
        _masks(lambda source, target, past: (source, target & torch.ones_like(past).tril(1), source)),
    ),
    Mistake(
        "source-padding-unmasked",
        _masks(lambda source, target, past: (None, target & past, None)),
        _masks(lambda source, target, past: (None, target & past, source)),
    ),
    Mistake("memory-padding-unmasked", _masks(lambda source, target, past: (source, target & past, None))),
    Mistake(
        "target-padding-unmasked",
        _masks(lambda source, target, past: (source, past, source)),
        _masks(lambda source, target, past: (source, target.mT & past, source)),
    ),
    Mistake("masks-swapped", _masks(lambda source, target, past: (source, source, target & past))),
    Mistake(
        "causal-source",
        _masks(lambda source, target, past: (source, target & past, target & past)),
        _masks(lambda source, target, past: (source & past, target & past, source)),
    ),
    Mistake("pad-id-ignored", _model(__init__=_pads_with_zero), *map(_one_side_pads_with_zero, ("src", "tgt"))),
    Mistake("no-positions", *_embedded(lambda model, x: x * model.scale), *_embedded(lambda model, x: x)),
    Mistake("embeddings-unscaled", *_embedded(lambda model, x: model.positions(x))),
    Mistake("positions-scaled", *_embedded(lambda model, x: model.positions(x) * model.scale)),
    Mistake("embeddings-added-twice", *_embedded(lambda model, x: x * model.scale + model.positions(x * model.scale))),
    Mistake("wrong-embedding", _looked_up_in("src"), _looked_up_in("tgt")),
    Mistake("layers-shared", *map(_shared, STACK_CHOICES)),
    Mistake("layers-not-chained", *map(_unchained, STACK_CHOICES)),
    Mistake(
        "softmax-applied",
        _model(finish=lambda self, y: self.output_layer(y).softmax(-1)),
        _model(finish=lambda self, y: self.output_layer(y).log_softmax(-1)),
    ),
    Mistake("missing-output-layer", _model(finish=lambda self, y: y)),
    Mistake("shift-keeps-last", _shift(lambda tgt, start: F.pad(tgt, (1, 0), value=start))),
    Mistake("shift-overwrites-first", _shift(lambda tgt, start: F.pad(tgt[:, 1:], (1, 0), value=start))),
    Mistake(
        "shift-without-start",
        _shift(lambda tgt, start: tgt.roll(1, dims=1)),
        _shift(lambda tgt, start: tgt[:, :-1]),
        _shift(lambda tgt, start: F.pad(tgt, (1, -1))),
    ),
    Mistake("shift-returns-floats", _shift(lambda tgt, start: oracle.shift_right(tgt, start).float())),
    Mistake("layers-in-plain-list", when=raises(UNREGISTERED)),
    Mistake("padding-mask-inverted", when=_blocks_all),
    Mistake("padding-mask-shape", when=_mask_lacks_axes),
    Mistake("dropout-not-passed", when=_rate_ignored),
    Mistake("dropout-rate-ignored", when=fails("drops-nothing", although=["values", "dropout"])),
    Mistake("max-len-not-passed", when=raises(TOO_SHORT, "max-len")),
    Mistake("padding-idx-fixed", when=fails("token-zero", although=["values", "pad-id", "gradients"])),
    Mistake("shift-changes-dtype", when=fails("shift-int32", although=["shift"])),
    *map(Mistake, ["cpu-tensor", "detached", "dropout-in-eval", "forbidden-builtin", "modifies-input", "stale-cache"]),
]
