"""Run a demo in this process."""

from support import solution

from grader import catalog
from grader.demos import DEMOS
from grader.demos.stage import perform
from grader.report.terminal import Screen
from grader.submissions.planning import plan
from grader.submissions.submission import Submission


def demo(name, model=None, text=None, answers=None, stand_ins=(), console=None):
    """`answers` gives sources by exercise, in place of the solutions."""
    exercises = [catalog.get(id) for id in DEMOS[name].exercises]
    sources = {e.id: solution(e.id) for e in catalog.with_prerequisites(exercises)} | (answers or {})
    submission = Submission.of((f"{id}.py", source.encode()) for id, source in sources.items())
    programs = [plan(submission, exercise, stand_ins) for exercise in exercises]
    return perform(name, programs, Screen(console), model and str(model), text)
