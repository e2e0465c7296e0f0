"""A student's commands."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from grader import catalog
from grader.cli import options
from grader.cli.options import (
    TIMEOUT,
    Course,
    Device,
    Devices,
    Html,
    Ids,
    Json,
    Junit,
    Seed,
    Timeout,
    Tracks,
    Verbose,
    Workspace,
)
from grader.errors import UsageError

app = typer.Typer()
Id = Annotated[str, Argument(metavar="ID", help="An exercise, as `grade list` names it.")]


@app.command()
def run(
    context: typer.Context,
    targets: Annotated[
        list[str] | None, Argument(metavar="[PATH | ID]...", help="Default: exercises/, or here.")
    ] = None,
    exercise: Ids = None,
    track: Tracks = None,
    seed: Seed = None,
    device: Device = Devices.auto,
    timeout: Timeout = TIMEOUT,
    json: Json = None,
    junit: Junit = None,
    html: Html = None,
    verbose: Verbose = False,
    course: Course = None,
) -> None:
    """Grade a folder, a .py file or a notebook. The default."""
    from grader.engine.client import Engine
    from grader.student.practice import Practice

    options.refuse_to_overwrite_work(json, junit, html)
    path, ids = _path_and_ids(targets or [], context.obj)
    practice = Practice(path, [*ids, *(exercise or [])], track or [])
    with Engine(device.value) as engine:
        settings = options.grading(seed, device, timeout)
        graded, results = practice.grade(engine, settings), []
        from grader.report.terminal import Screen  # while the worker imports torch

        screen = Screen()
        with screen.progress("Grading", len(practice.exercises)) as advance:
            for result in graded:
                results.append(result)
                advance()
        report = engine.report(results, settings)
    screen.report(report, verbose, practice.next_step(report))
    if unsaved := practice.record(results):
        screen.say(unsaved, "yellow")
    options.write_reports(report, json, junit, html)
    raise typer.Exit(3 if report.grader_failed else int(not report.passed))


def _path_and_ids(targets: list[str], commands: list[str]) -> tuple[Path, list[str]]:
    from grader.student import workspace

    known = catalog.exercises()
    ids = [target for target in targets if target in known and not Path(target).is_dir()]
    paths = [Path(target) for target in targets if target not in ids]
    for path in paths:
        if not path.exists() and (path.suffix or len(path.parts) > 1):
            inside = workspace.default() / path
            raise UsageError(f"{path} doesn't exist." + (f" Did you mean {inside}?" if inside.exists() else ""))
        if not path.exists():
            raise catalog.unknown("folder, exercise or command", str(path), [*known, *commands])
    if len(paths) > 1:
        raise UsageError("Give one folder or file. To grade several exercises, name them: grade attention causal_mask")
    return paths[0] if paths else workspace.default(), ids


@app.command()
def watch(
    path: Annotated[
        Path | None, Argument(exists=True, help="A folder or a notebook. Default: exercises/, or here.")
    ] = None,
    exercise: Ids = None,
    track: Tracks = None,
    poll: Annotated[bool, Option("--poll", help="Keep reading the files, for WSL and network folders.")] = False,
    seed: Seed = None,
    device: Device = Devices.auto,
    timeout: Timeout = TIMEOUT,
    verbose: Verbose = False,
    course: Course = None,
) -> None:
    """Grade each time that you save."""
    from grader.engine.client import Engine
    from grader.student import workspace
    from grader.student.practice import Practice
    from grader.student.watch import Watch

    look = partial(Practice, path or workspace.default(), exercise or [], track or [])
    with Engine(device.value) as engine:
        Watch(look, engine, options.grading(seed, device, timeout), verbose).run(poll)


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR")],
    track: Tracks = None,
    exercise: Ids = None,
    course: Course = None,
) -> None:
    """Write the stubs into a folder. Overwrites nothing."""
    from grader.report.terminal import Screen
    from grader.student import workspace

    chosen = catalog.select(exercise or [], track or []) or list(catalog.exercises().values())
    written, kept = workspace.create(folder, chosen)
    screen = Screen()
    screen.say(f"Wrote {len(written)} files to {folder}." + (f" Kept the {len(kept)} that were there." if kept else ""))
    screen.say(f"Next: `cd {folder}`, open {chosen[0].id}.py, and run `grade watch` or `grade`.", "bold")


@app.command("list")
def list_(path: Workspace = None, track: Tracks = None, json: Json = None, course: Course = None) -> None:
    """List the exercises, with your progress."""
    from grader import storage
    from grader.report.terminal import Screen
    from grader.student import overview, progress, workspace
    from grader.submissions.submission import Submission

    options.refuse_to_overwrite_work(json)
    folder, chosen = (
        path or workspace.default(),
        catalog.select(tracks=track or []) or catalog.exercises().values(),
    )
    rows = progress.standings(progress.read(folder), Submission.at(folder), chosen)
    overview.show(Screen(), rows)
    if json:
        storage.save(json, rows)


@app.command()
def hint(id: Id, path: Workspace = None, course: Course = None) -> None:
    """Get a hint. Ask again for a stronger one."""
    from grader.report.terminal import Screen
    from grader.student import overview, workspace

    overview.hint(Screen(), path or workspace.default(), catalog.get(id), again=f"Run `grade hint {id}` again")


@app.command()
def reset(id: Id, path: Workspace = None, course: Course = None) -> None:
    """Restore a stub, and keep a copy of your file."""
    from grader.report.terminal import Screen
    from grader.student import workspace

    stub, copy = workspace.reset(path or workspace.default(), catalog.get(id))
    Screen().say(f"{stub} is a fresh stub." + (f" Your work is kept as {copy}." if copy else ""))


@app.command()
def demo(
    name: Annotated[str | None, Argument(metavar="NAME", help="Leave it out to list the demos.")] = None,
    path: Annotated[Path | None, Argument(exists=True, help="Your folder or notebook.")] = None,
    model: Annotated[str | None, Option(metavar="NAME | DIR", help="Use another model.")] = None,
    text: Annotated[str | None, Option(help="Use a sentence of your own.")] = None,
) -> None:
    """Run your code on real pretrained weights."""
    from grader.demos import DEMOS
    from grader.report.terminal import Screen
    from grader.student import workspace
    from grader.student.practice import Practice

    screen = Screen()
    if name is None:
        screen.table([(key, "bold"), (f"{d.about} (needs {', '.join(d.exercises)})", "")] for key, d in DEMOS.items())
        return
    if name not in DEMOS:
        raise catalog.unknown("demo", name, DEMOS)
    programs, waiting = Practice(path or workspace.default(), DEMOS[name].exercises).passing_programs()
    for id in waiting:
        screen.say(f"This demo runs your {id}, which doesn't pass yet. `grade {id}` shows what is left to do.")
    if waiting:
        raise typer.Exit(1)
    from grader.demos.stage import perform

    raise typer.Exit(int(not perform(name, programs, screen, model, text)))
