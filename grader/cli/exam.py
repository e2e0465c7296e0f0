"""The mock assessment's commands."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from grader.cli import options

if TYPE_CHECKING:
    from grader.student.exam import Exam

app = click.Group("exam", help="Sit a timed mock assessment.")


@app.command()
@click.argument("folder", metavar="[DIR]", type=options.FOLDER, default="exam")
@options.seed
@options.settings
@options.course
def start(folder: Path, seed: int | None, settings: Path | None) -> None:
    """Draw an exam into a fresh folder, and start the clock."""
    from grader.engine.client import fresh_seed
    from grader.settings import Settings, read
    from grader.student import exam

    _show(
        folder, exam.start(folder, read(settings) if settings else Settings(), fresh_seed() if seed is None else seed)
    )


@app.command()
@options.workspace
@options.course
def status(path: Path | None) -> None:
    """Show the steps and the time left."""
    from grader.student import exam

    folder = exam.find(path)
    _show(folder, exam.read(folder))


@app.command()
@options.workspace
@options.device
@options.timeout()
@options.reports
@options.course
def submit(
    path: Path | None, device: str, timeout: float, json: Path | None, junit: Path | None, html: Path | None
) -> None:
    """End the exam, and grade it on fresh inputs."""
    from grader.report.terminal import Screen
    from grader.student import exam

    folder = exam.find(path)
    Screen().say(
        "Grading..." if exam.in_progress(folder) else "This exam was submitted before. Its result stands.", "dim"
    )
    ended = exam.submit(folder, options.grading(None, device, timeout))
    assert ended.report is not None
    _show(folder, ended)
    options.write_reports(ended.report, json, junit, html)
    sys.exit(int(not ended.report.reached_pass_mark))


def _show(folder: Path, sitting: "Exam") -> None:
    from grader.report.terminal import Screen
    from grader.student import overview

    (overview.exam_result if sitting.report else overview.exam_status)(Screen(), folder, sitting)
