import io

import pytest
import staging
import torch
from rich.console import Console
from support import flat, unscaled
from transformers import BertConfig, BertModel, BertTokenizer, GPT2Config

from grader.demos.attention import SENTENCE
from grader.errors import UsageError


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert")
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set(SENTENCE.lower().split()))]
    BertTokenizer(vocab={token: i for i, token in enumerate(tokens)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 18, "num_hidden_layers": 2, "num_attention_heads": 3, "intermediate_size": 8}
    BertModel(BertConfig(vocab_size=len(tokens), initializer_range=0.3, **sizes)).save_pretrained(folder)
    return str(folder)


def demo(model=None, text=None, source=None, encoding="utf-8"):
    output = io.TextIOWrapper(io.BytesIO(), encoding)
    same = staging.demo("attention", model, text, source and {"attention": source}, console=Console(file=output))
    output.seek(0)
    return same, output.read()


@pytest.mark.parametrize(("encoding", "bar"), [("utf-8", "█"), ("ascii", "#")])
def test_the_picture_needs_no_colour(tiny, encoding, bar):
    same, shown = demo(tiny, encoding=encoding)
    rows = [line for line in shown.splitlines() if line.count("%") == 2]
    assert same and len(rows) == 12 and rows[8].startswith("> it") and bar in shown
    assert max(map(len, shown.splitlines())) <= 80
    assert "picked after looking" in flat(shown) and "the average of all 6 heads" in shown


def test_the_weights_are_the_students(tiny):
    same, shown = demo(tiny, source=unscaled())
    assert not same and "don't match BERT's own" in flat(shown)


@pytest.mark.parametrize(("text", "focus"), [("the cat was tired", "tired"), ("it sat", "it")])
def test_another_text(tiny, text, focus):
    same, shown = demo(tiny, text)
    assert same and f'What does "{focus}" attend to?' in shown


@pytest.mark.parametrize("text", ["cat", " ", "cat " * 70], ids=["one-word", "blank", "long"])
def test_a_text_that_makes_no_picture_is_refused(tiny, text):
    with pytest.raises(UsageError, match="at least two words"):
        demo(tiny, text)


def test_another_kind_of_model_is_refused(tmp_path):
    GPT2Config().save_pretrained(tmp_path)
    with pytest.raises(UsageError, match="needs a BERT"):
        demo(str(tmp_path))


@pytest.mark.pretrained
def test_real_bert():
    same, shown = demo()
    assert same and "layer 9 of 12, head 11 of 12" in shown and "cat 88%" in flat(shown)
    assert '"cat" comes first in 11 of the 144 heads' in flat(shown)
