"""Run a demo in this process."""

from support import ROOT

from grader import catalog
from grader.demos import DEMOS
from grader.demos.stage import perform
from grader.report.terminal import Screen
from grader.submissions.planning import plan
from grader.submissions.submission import Submission


def demo(name, model=None, text=None, answers=ROOT / "solutions"):
    programs = [plan(Submission.at(answers), catalog.get(id)) for id in DEMOS[name].exercises]
    return perform(name, programs, Screen(), model and str(model), text)
