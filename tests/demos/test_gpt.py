import io

import pytest
import staging
import torch
from rich.console import Console
from support import flat, solution
from tokenizers.pre_tokenizers import ByteLevel
from transformers import BertConfig, GPT2Config, GPT2LMHeadModel, GPT2Tokenizer

from grader.errors import UsageError

NO_BIAS = [("nn.Linear(d_model, d_model)\n", "nn.Linear(d_model, d_model, bias=False)\n")]
WEIGHTS_ALONE = NO_BIAS + [
    (f"self.W_{letter}({x})", f"{x} @ self.W_{letter}.weight.T")
    for letter, x in zip("qkvo", ("query", "key", "value", "joined"))
]
BY_KEYWORD = [("(normed, normed, normed, mask)", ".forward(mask=mask, value=normed, key=normed, query=normed)")]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """Every parameter is random, because a new model's biases are 0 and would hide a lost one."""
    folder = tmp_path_factory.mktemp("gpt2")
    vocab = {token: i for i, token in enumerate([*sorted(ByteLevel.alphabet()), "<|endoftext|>"])}
    GPT2Tokenizer(vocab=vocab, merges=[]).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"vocab_size": len(vocab), "n_positions": 48, "n_embd": 12, "n_head": 3, "n_layer": 2}
    model = GPT2LMHeadModel(GPT2Config(**sizes, bos_token_id=256, eos_token_id=256))
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    model.save_pretrained(folder)
    return str(folder)


def demo(model=None, text=None, attention=(), gpt=(), stand_ins=()):
    answers = {"gpt": solution("gpt", *gpt), "multi_head_attention": solution("multi_head_attention", *attention)}
    output = io.StringIO()
    return staging.demo("gpt", model, text, answers, stand_ins, Console(file=output)), flat(output.getvalue())


@pytest.mark.parametrize(
    "answer",
    [
        {},
        {"stand_ins": ["causal_mask", "multi_head_attention"]},
        {"attention": NO_BIAS},
        {"attention": WEIGHTS_ALONE},
        {"attention": WEIGHTS_ALONE, "gpt": BY_KEYWORD},
    ],
    ids=["solution", "stand-ins", "no-bias", "weights-alone", "by-keyword"],
)
def test_any_passing_answer_writes_what_transformers_does(tiny, answer):
    same, shown = demo(tiny, **answer)
    assert same and "Your model: Once upon a time" in shown
    assert ("the demo added them" in shown) == ("attention" in answer)
    assert float(shown.split()[-1].rstrip(".")) < 1e-4


def test_other_tokens_are_reported(tiny):
    same, shown = demo(tiny, gpt=[("argmax", "argmin")])
    assert not same and "The tokens differ" in shown


def test_a_text_is_continued_as_far_as_the_model_reaches(tiny):
    same, shown = demo(tiny, "a" * 45)
    assert same and "all 3 of them" in shown
    with pytest.raises(UsageError, match="takes 1 to 47"):
        demo(tiny, "a" * 48)


@pytest.mark.parametrize("config", [BertConfig(), GPT2Config(activation_function="relu")], ids=["bert", "relu"])
def test_a_model_of_another_shape_is_refused(tmp_path, config):
    config.save_pretrained(tmp_path)
    with pytest.raises(UsageError, match="GPT-2's shape"):
        demo(str(tmp_path))


@pytest.mark.pretrained
@pytest.mark.parametrize("attention", [(), NO_BIAS, WEIGHTS_ALONE], ids=["solution", "no-bias", "weights-alone"])
def test_real_gpt2(attention):
    same, shown = demo(attention=attention)
    assert same and shown.count("Once upon a time, the world was a place of great beauty and great danger.") == 2
