from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from grader.authoring import Evidence, Mistake, raises, subject
from grader.catalog.bert_classifier import oracle
from grader.catalog.bert_classifier.checks import DROPS


def _wrapping(wrong: Callable[[Any, Tensor, Tensor], Tensor]) -> Any:
    class BertClassifier(oracle.BertClassifier):
        def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
            return wrong(super().forward, input_ids, attention_mask)

    return subject(oracle, BertClassifier=BertClassifier)


def reached(evidence: Evidence, part: str) -> bool:
    """Whether any gradient reached the parameters whose names start with `part`."""
    names = [name for name in evidence.verdicts["gradients"].got.values if name.startswith(f"the gradient of {part}")]
    return any(np.any(evidence.got("gradients", name)) for name in names)


def not_pretrained(evidence: Evidence) -> str | None:
    return "pretrained" if evidence.verdicts["pretrained"].problem in ("value", "shape") else None


def _frozen(evidence: Evidence) -> str | None:
    ran = not evidence.verdicts["gradients"].error and "logits" in evidence.verdicts["gradients"].right
    return "gradients" if ran and reached(evidence, "classifier") and not reached(evidence, "bert.encoder") else None


def _pooler_unused(evidence: Evidence) -> str | None:
    """However the states are summarised, the encoder then gets gradients and its pooler doesn't."""
    wrong = evidence.verdicts["logits"] in evidence.open and evidence.verdicts["logits"].problem == "value"
    return "logits" if wrong and reached(evidence, "bert.encoder") and not reached(evidence, "bert.pooler") else None


def _no_dropout(evidence: Evidence) -> str | None:
    return "dropout" if evidence.got("dropout", DROPS) is False and evidence.passed("logits") else None


MISTAKES = [
    Mistake("attention-mask-ignored", _wrapping(lambda right, ids, mask: right(ids, torch.ones_like(mask)))),
    Mistake("softmax-on-logits", _wrapping(lambda right, ids, mask: right(ids, mask).softmax(-1))),
    Mistake("not-pretrained", when=not_pretrained),
    Mistake("hard-coded-hidden-size", when=raises(r"cannot be multiplied.* and 768x")),
    Mistake("output-unpacked-as-tuple", when=raises(r"^(Type|Attribute)Error.*\bstr\b|^TypeError: string indices")),
    Mistake("wrong-pooling", when=_pooler_unused),
    Mistake("encoder-frozen", when=_frozen),
    Mistake("dropout-skipped", when=_no_dropout),
    *map(Mistake, ["cpu-tensor", "dropout-in-eval", "layer-created-in-forward", "squeezes-size-one"]),
]
