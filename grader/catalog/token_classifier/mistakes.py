from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from grader.authoring import Evidence, Mistake, fails, raises, subject
from grader.catalog.bert_classifier.checks import DROPS
from grader.catalog.bert_classifier.mistakes import not_pretrained, reached
from grader.catalog.token_classifier import oracle
from grader.catalog.token_classifier.checks import IGNORED, loss

right_loss = oracle.token_loss
LOSS_CHECKS = ("loss-shape", "loss", "ignored")


def _wrapping(wrong: Callable[[Any, Tensor, Tensor], Tensor]) -> Any:
    class BertTokenClassifier(oracle.BertTokenClassifier):
        def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
            return wrong(super().forward, input_ids, attention_mask)

    return subject(oracle, BertTokenClassifier=BertTokenClassifier)


def _loss(wrong: Callable[[Tensor, Tensor], Tensor]) -> Any:
    return subject(oracle, token_loss=wrong)


def _per_sentence(evidence: Evidence) -> str | None:
    """The logits have no token axis, or are the same all along it."""
    got, expected = evidence.got("logits", "logits"), evidence.expected("logits", "logits")
    if not isinstance(got, np.ndarray) or not got.any():
        return None
    B, _, classes = expected.shape
    if got.shape in ((B, classes), (B, 1, classes)):
        return "shape"
    return "logits" if got.shape == expected.shape and np.allclose(got, got[:, :1], atol=1e-5) else None


def _frozen(evidence: Evidence) -> str | None:
    ran = not evidence.verdicts["gradients"].error and "logits" in evidence.verdicts["gradients"].right
    return "gradients" if ran and reached(evidence, "classifier") and not reached(evidence, "bert.encoder") else None


def _no_dropout(evidence: Evidence) -> str | None:
    return "dropout" if evidence.got("dropout", DROPS) is False and evidence.passed("logits") else None


def _unstable(evidence: Evidence) -> str | None:
    return fails("large", although=["loss"])(evidence) if evidence.verdicts["large"].problem == "finite" else None


# What cross-entropy says when it takes the token axis for the classes.
TOKENS_AS_CLASSES = r"Expected target size \[{B}, {classes}\], got \[{B}, {S}\]".format(**loss.case)

MISTAKES = [
    Mistake("attention-mask-ignored", _wrapping(lambda right, ids, mask: right(ids, torch.ones_like(mask)))),
    Mistake("softmax-on-logits", _wrapping(lambda right, ids, mask: right(ids, mask).softmax(-1))),
    Mistake("unlabelled-not-ignored", _loss(lambda x, y: right_loss(x, y.clamp(min=0)))),
    Mistake("mean-over-all-tokens", _loss(lambda x, y: F.cross_entropy(x.mT, y, reduction="none").mean())),
    Mistake("mean-of-sentence-means", _loss(lambda x, y: torch.stack(list(map(F.cross_entropy, x, y))).mean())),
    Mistake("label-zero-ignored", _loss(lambda x, y: right_loss(x, y.masked_fill(y == 0, IGNORED)))),
    Mistake("token-loss-summed", _loss(lambda x, y: F.cross_entropy(x.mT, y, reduction="sum"))),
    Mistake("softmax-before-loss", _loss(lambda x, y: right_loss(x.softmax(-1), y))),
    Mistake("logits-reshaped-not-transposed", _loss(lambda x, y: F.cross_entropy(x.reshape(x.mT.shape), y))),
    Mistake("not-pretrained", when=not_pretrained),
    Mistake("one-label-per-sentence", when=_per_sentence),
    Mistake("hard-coded-hidden-size", when=raises(r"cannot be multiplied.* and 768x")),
    Mistake("output-unpacked-as-tuple", when=raises(r"^(Type|Attribute)Error.*\bstr\b", "shape")),
    Mistake("encoder-frozen", when=_frozen),
    Mistake("dropout-skipped", when=_no_dropout),
    Mistake("class-axis-misplaced", when=raises(TOKENS_AS_CLASSES, *LOSS_CHECKS)),
    Mistake("unlabelled-used-as-index", when=raises(r"-100 is out of bounds|must be non-negative", "ignored")),
    Mistake("unstable-softmax", when=_unstable),
    *map(Mistake, ["cpu-tensor", "dropout-in-eval", "modifies-input", "squeezes-size-one"]),
]
