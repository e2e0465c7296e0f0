import pytest
import staging
from support import flat, solution
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import BertConfig, BertTokenizer, GPT2Tokenizer, PreTrainedTokenizerFast, T5Tokenizer

from grader.errors import UsageError


def numbered(tokens):
    return {token: id for id, token in enumerate(tokens)}


def cased_bert():
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "Cat", "cat", "##s", "!"]
    return BertTokenizer(vocab=numbered(tokens), do_lower_case=False)


def gpt2():
    tokens = ["<|endoftext|>", *pre_tokenizers.ByteLevel.alphabet(), "at", "Cat", "Ġâ"]
    return GPT2Tokenizer(vocab=numbered(tokens), merges=[("a", "t"), ("C", "at"), ("Ġ", "â")])


def t5():
    pieces = [(char, -5.0) for char in "▁Cats!0"] + [("▁Cat", -3.0), ("00", -4.0)]
    return T5Tokenizer(vocab=[("<pad>", 0.0), ("</s>", 0.0), ("<unk>", 0.0), *pieces], extra_ids=0)


@pytest.fixture
def demo(tmp_path, capsys):
    def demo(tokenizer=None, text=None, **changed):
        answers = {id: solution(id, *edits) for id, edits in changed.items()}
        if tokenizer is not None:
            tokenizer.save_pretrained(tmp_path / "model")
        model = None if tokenizer is None else str(tmp_path / "model")
        return staging.demo("tokenizers", model, text, answers), flat(capsys.readouterr().out)

    return demo


@pytest.mark.parametrize(
    ("make", "tokens"),
    [(cased_bert, "Cat ##s ! [UNK]"), (gpt2, "Cat s ! Ġâ ĺ ĥ"), (t5, "▁Cat s ! ▁ <unk>")],
)
def test_shows_the_one_tokenizer_that_the_model_has(demo, make, tokens):
    agreed, shown = demo(make(), "Cats! ☃")
    assert agreed and f"yours {tokens} real the same" in shown and shown.count("yours") == 1


def test_shows_both_when_they_differ(demo):
    agreed, shown = demo(cased_bert(), "Cats", wordpiece=[("append(piece)", "append(word[start:end])")])
    assert not agreed and "yours Cat s real Cat ##s" in shown


def test_either_side_of_a_tie_is_right(demo):
    choices = ["max(options, key=lambda o: o[0])", "max(options[::-1], key=lambda o: o[0])"]
    runs = [demo(t5(), "000", unigram=[("max(options)", choice)]) for choice in choices]
    assert all(agreed for agreed, _ in runs) and sum("same score" in shown for _, shown in runs) == 1


def test_refuses_a_special_token_in_the_text(demo):
    with pytest.raises(UsageError, match=r"Leave '\[MASK\]' out"):
        demo(cased_bert(), "Cats [MASK]")


LETTERS = {"a": 0, "b": 1, "c": 2}


@pytest.mark.parametrize("model", [models.WordLevel(LETTERS, "a"), models.BPE(LETTERS, [], byte_fallback=True)])
def test_refuses_another_kind_of_tokenizer(demo, model):
    with pytest.raises(UsageError, match="doesn't work like"):
        demo(PreTrainedTokenizerFast(tokenizer_object=Tokenizer(model)))


def test_refuses_a_model_saved_without_its_tokenizer(demo):
    with pytest.raises(UsageError, match="has no tokenizer files"):
        demo(BertConfig())


@pytest.mark.pretrained
def test_agrees_with_bert_gpt2_and_t5(demo):
    agreed, shown = demo()
    assert agreed
    assert "yours transformers are amazing for nl ##p tasks ! real the same" in shown
    assert "yours Transform ers Ġare Ġamazing Ġfor ĠN LP Ġtasks ! real the same" in shown
    assert "yours ▁Transformer s ▁are ▁amazing ▁for ▁N LP ▁tasks ! real the same" in shown
