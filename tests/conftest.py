import pytest
from support import SEED

from grader import catalog
from grader.engine.client import Engine, Options
from grader.submissions.submission import Submission


@pytest.fixture(scope="session")
def engine():
    with Engine(preload=catalog.exercises().values()) as engine:
        yield engine


@pytest.fixture
def grade(engine):
    """Grade one exercise from its source, or from a dict of files."""

    def grade(id, files, seed=SEED, timeout=30):
        files = files if isinstance(files, dict) else {f"{id}.py": files}
        submission = Submission.of(
            (name, text.encode() if isinstance(text, str) else text) for name, text in files.items()
        )
        return next(engine.grade(submission, [catalog.get(id)], Options(seed, timeout=timeout)))

    return grade
