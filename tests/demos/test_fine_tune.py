import io
import re

import pytest
import staging
import torch
from rich.console import Console
from support import flat, solution
from transformers import BertConfig, BertModel, BertTokenizer

from grader.demos import fine_tune
from grader.errors import UsageError


def words(text):
    return re.findall(r"\w+", text.lower())


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert")
    _, training, _ = fine_tune.sentences()
    known = sorted({word for text, _ in training for word in words(text)})
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *known]
    BertTokenizer(vocab={token: id for id, token in enumerate(tokens)}).save_pretrained(folder)
    sizes = {"hidden_size": 48, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(tokens), initializer_range=0.1, **sizes)).save_pretrained(folder)
    return str(folder)


def demo(model=None, text=None, **edits):
    """Whether the demo reached its goal, and what it printed. `edits` are replacements, by exercise."""
    answers, output = {id: solution(id, *changes) for id, changes in edits.items()}, io.StringIO()
    return staging.demo("fine-tune", model, text, answers, console=Console(file=output)), output.getvalue()


def losses(output):
    return [float(loss) for loss in re.findall(r"loss (\d+\.\d+)", output)]


def test_a_model_that_knows_no_english_misses_the_goal(tiny):
    reached, output = demo(tiny, "Pass the salt. " * 300)
    assert not reached
    assert "misses the goal of 75%" in flat(output)
    assert "model-written and model-labelled" in flat(output)
    assert len(losses(output)) == fine_tune.EPOCHS
    assert re.search(r"^food +\d+%", output, re.MULTILINE)
    assert max(map(len, output.splitlines())) <= 80


def test_it_is_the_students_optimizer_that_trains(tiny):
    usual, again, faster = (
        losses(demo(tiny, fine_tuning=[("lr=2e-5", lr)])[1]) for lr in ("lr=2e-5", "lr=2e-5", "lr=3e-3")
    )
    assert usual == again and faster[-1] < usual[-1]


def test_the_two_answers_need_not_agree_on_names(tiny):
    classifier = [("input_ids: Tensor", "ids: Tensor"), ("input_ids=input_ids", "input_ids=ids")]
    loop = [
        ("model(input_ids, attention_mask)", "model(input_ids=input_ids, attention_mask=attention_mask)"),
        ("AdamW(model.parameters()", "AdamW([*model.bert.parameters(), *model.classifier.parameters()]"),
    ]
    assert losses(demo(tiny, bert_classifier=classifier, fine_tuning=loop)[1]) == losses(demo(tiny)[1])


def test_a_folder_without_a_model_is_explained(tmp_path):
    with pytest.raises(UsageError, match="has no config.json"):
        demo(str(tmp_path))


def test_the_parts_are_balanced_and_share_no_three_words_in_a_row():
    topics, *parts = fine_tune.sentences()
    phrases = []
    for part in parts:
        labels = [label for _, label in part]
        assert len({labels.count(label) for label in range(len(topics))}) == 1
        phrases.append({run for text, _ in part for run in zip(*(words(text)[start:] for start in range(3)))})
    assert not phrases[0] & phrases[1]


@pytest.mark.pretrained
def test_bert_learns_the_topics():
    reached, output = demo(text="The onions should be soft before you add the stock.")
    print(output)
    before, *_, after = map(int, re.findall(r"accuracy +(\d+)%", output))
    assert reached
    assert before < 50 and after >= 85
    assert re.search(r"add the stock\.\nfood", output)
