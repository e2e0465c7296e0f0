"""The options that several commands take."""

import os
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from grader import catalog

if TYPE_CHECKING:
    from grader.engine.client import Options
    from grader.results import Report


class Devices(str, Enum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"


def _use_course(folder: Path | None) -> None:
    if folder:
        os.environ[catalog.COURSE_VARIABLE] = str(folder.resolve())


def _seconds(value: float) -> float:
    if not 0 < value <= 10**6:
        raise typer.BadParameter("give a number of seconds above 0, up to a million.")
    return value


TIMEOUT = 30.0
Ids = Annotated[list[str] | None, Option("--exercise", "-e", metavar="ID", help="Select an exercise. Repeatable.")]
Tracks = Annotated[list[str] | None, Option("--track", metavar="T", help="Select a track. Repeatable.")]
Seed = Annotated[int | None, Option(min=0, max=2**63 - 1, metavar="N", help="Replay these inputs. Default: fresh.")]
Device = Annotated[Devices, Option(help="Where GPU checks run. cpu simulates a GPU.")]
Timeout = Annotated[float, Option(metavar="SECONDS", callback=_seconds, help="The limit for each exercise.")]
Jobs = Annotated[int | None, Option("--jobs", "-j", min=1, metavar="N", help="Default: all cores.")]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Show every check, and what your code printed.")]
Json = Annotated[Path | None, Option("--json", metavar="FILE", dir_okay=False, help="Also write JSON.")]
Junit = Annotated[Path | None, Option(metavar="FILE", dir_okay=False, help="Also write JUnit XML.")]
Html = Annotated[Path | None, Option(metavar="FILE", dir_okay=False, help="Also write a page with pictures.")]
Workspace = Annotated[Path | None, typer.Argument(exists=True, file_okay=False, help="Default: exercises/, or here.")]
SettingsFile = Annotated[
    Path | None, Option("--settings", metavar="FILE", exists=True, dir_okay=False, help="An exam's TOML settings.")
]
Course = Annotated[
    Path | None,
    Option(
        metavar="DIR",
        exists=True,
        file_okay=False,
        is_eager=True,
        callback=_use_course,
        help="The folder with solutions/ and your own catalog/. Default: here.",
    ),
]


def grading(seed: int | None, device: Devices, timeout: float) -> "Options":
    from grader.engine.client import Options, fresh_seed

    return Options(fresh_seed() if seed is None else seed, device.value, timeout)


def refuse_to_overwrite_work(*paths: Path | None) -> None:
    for path in paths:
        if path and path.suffix.lower() in (".py", ".ipynb"):
            raise typer.BadParameter(f"{path} looks like your work. Give the report a name of its own.")


def write_reports(report: "Report", json: Path | None, junit: Path | None, html: Path | None) -> None:
    from grader import storage

    if json:
        storage.save(json, report)
    if junit:
        from grader.report.junit import render

        storage.write(junit, render(report))
    if html:
        from grader.report.html import page

        storage.write(html, page(report))
