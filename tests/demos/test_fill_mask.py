import re

import pytest
from staging import demo
from support import solution

from grader.catalog.fill_mask import checks
from grader.errors import UsageError


@pytest.fixture(scope="module", params=["[MASK]", "<mask>"])
def tiny(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert")
    checks.prepare(folder)
    checks._tokenizer(request.param).save_pretrained(folder)
    return folder


def test_it_agrees_with_the_pipeline(tiny, capsys):
    assert demo("fill-mask", tiny, "bam [MASK] dip")
    shown = capsys.readouterr().out
    assert "bam [MASK] dip" in shown
    assert len(re.findall(r"0\.\d{4}", shown)) == 5
    assert max(map(len, shown.splitlines())) <= 80


def test_it_says_when_the_pipeline_disagrees(tiny, capsys):
    answers = {"fill_mask": solution("fill_mask", ("scores.softmax", "(2 * scores).softmax"))}
    assert not demo("fill-mask", tiny, answers=answers)
    assert "disagrees" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "message"),
    [("no blank", "exactly one"), ("[MASK] [MASK]", "exactly one"), ("bam " * 200 + "[MASK]", "at most 160")],
    ids=["none", "two", "long"],
)
def test_an_unusable_text_is_refused(tiny, text, message):
    with pytest.raises(UsageError, match=message):
        demo("fill-mask", tiny, text)


@pytest.mark.pretrained
def test_paris_is_the_capital(capsys):
    assert demo("fill-mask")
    word, probability = re.search(r"(\w+) +(0\.\d{4})", capsys.readouterr().out).groups()
    assert (word, float(probability)) == ("capital", pytest.approx(0.997, abs=0.001))
