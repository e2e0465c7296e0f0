"""Files as each released format wrote them. Never regenerate these: add a folder for a new version."""

import json
import shutil
from pathlib import Path

import cohort
import msgspec
import pytest
from support import solution

from grader import settings, storage
from grader.classroom import batch, release
from grader.results import Report
from grader.student import exam, progress

ONE = Path(__file__).parent / "1"


def within(old, new):
    """Whether all that was stored is still there."""
    if isinstance(old, dict):
        return all(key in new and within(value, new[key]) for key, value in old.items())
    return len(old) == len(new) and all(map(within, old, new)) if isinstance(old, list) else old == new


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("progress.json", progress.read),
        ("exam.json", exam.read),
        ("release.json", lambda folder: release.Release(folder, None, []).manifest),
        ("report.json", lambda folder: storage.load(folder / ".grader/report.json", Report)),
        ("class.json", lambda folder: {"format": 1, "seed": batch.class_seed(folder / ".grader", None)}),
    ],
)
def test_a_stored_file_opens_whole(tmp_path, name, read):
    shutil.copytree(ONE, tmp_path / ".grader")
    assert within(json.loads((ONE / name).read_bytes()), json.loads(msgspec.json.encode(read(tmp_path))))


def test_stored_settings_open_whole():
    assert settings.read(ONE / "exam.toml") == settings.Settings(minutes=30, pass_mark=50, exercises={"attention": 40})


def test_a_released_notebook_still_grades(grade):
    book = json.loads((ONE / "core.ipynb").read_bytes())
    assert grade("attention", {"core.ipynb": json.dumps(book)}).status == "not_started"
    cohort.cell_of(book, "attention")["source"] = solution("attention")
    assert grade("attention", {"core.ipynb": json.dumps(book)}).status == "passed"
