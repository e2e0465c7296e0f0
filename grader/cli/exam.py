"""The mock assessment's commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from grader.cli import options
from grader.cli.options import TIMEOUT, Course, Device, Devices, Html, Json, Junit, SettingsFile, Timeout

if TYPE_CHECKING:
    from grader.student.exam import Exam

app = typer.Typer(help="Sit a timed mock assessment.", no_args_is_help=True, rich_markup_mode=None)
Folder = Annotated[Path | None, Argument(metavar="[DIR]", help="Default: here, or exam/.")]


@app.command()
def start(
    folder: Annotated[Path, Argument(metavar="[DIR]", file_okay=False)] = Path("exam"),
    seed: Annotated[int | None, Option(min=0, max=2**63 - 1, metavar="N", help="Draw these steps again.")] = None,
    settings: SettingsFile = None,
    course: Course = None,
) -> None:
    """Draw an exam into a fresh folder, and start the clock."""
    from grader.engine.client import fresh_seed
    from grader.settings import Settings, read
    from grader.student import exam

    _show(
        folder, exam.start(folder, read(settings) if settings else Settings(), fresh_seed() if seed is None else seed)
    )


@app.command()
def status(folder: Folder = None, course: Course = None) -> None:
    """Show the steps and the time left."""
    from grader.student import exam

    folder = exam.find(folder)
    _show(folder, exam.read(folder))


@app.command()
def submit(
    folder: Folder = None,
    device: Device = Devices.auto,
    timeout: Timeout = TIMEOUT,
    json: Json = None,
    junit: Junit = None,
    html: Html = None,
    course: Course = None,
) -> None:
    """End the exam, and grade it on fresh inputs."""
    from grader.report.terminal import Screen
    from grader.student import exam

    options.refuse_to_overwrite_work(json, junit, html)
    folder = exam.find(folder)
    Screen().say(
        "Grading..." if exam.in_progress(folder) else "This exam was submitted before. Its result stands.", "dim"
    )
    ended = exam.submit(folder, options.grading(None, device, timeout))
    assert ended.report is not None
    _show(folder, ended)
    options.write_reports(ended.report, json, junit, html)
    raise typer.Exit(int(not ended.report.reached_pass_mark))


def _show(folder: Path, sitting: "Exam") -> None:
    from grader.report.terminal import Screen
    from grader.student import overview

    (overview.exam_result if sitting.report else overview.exam_status)(Screen(), folder, sitting)
