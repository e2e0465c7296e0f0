"""The `grade` command: arguments and exit codes only. Each command imports what it needs when it runs."""

import io
import signal
import sys
import traceback
from typing import Annotated

import typer

from grader.cli import course, exam, instructor, student
from grader.errors import GraderError, UsageError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.add_typer(student.app)
app.add_typer(exam.app, name="exam")
app.add_typer(instructor.app)
app.add_typer(course.app)
HELP = ("-h", "--help", "--version")


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"attention-grader {version('attention-grader')}")
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["-h", "--help"]})
def _grade(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version.")] = False,
) -> None:
    """Grade Transformer exercises, and name the mistakes.

    \b
    With no command, it does `grade run`:
      grade [PATH | ID]... [-e ID] [--track T] [--seed N] [--device auto|cpu|cuda]
            [--timeout SECONDS] [--json FILE] [--junit FILE] [--html FILE] [-v]

    New here? Begin with `grade init my-course`.
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # unwinds, and so ends the workers
    command, arguments = typer.main.get_command(app), sys.argv[1:]
    if not arguments or arguments[0] not in (*HELP, *command.commands):  # type: ignore[attr-defined]
        arguments.insert(0, "run")
    try:
        command(arguments, prog_name="grade", obj=list(command.commands))  # type: ignore[attr-defined]
    except UsageError as error:
        _stop(2, str(error))
    except OSError as error:
        _stop(2, f"{error.filename}: {error.strerror}.") if error.filename else _stop(3, str(error))
    except GraderError as error:
        _stop(3, f"The grader failed. {error}")
    except Exception:
        _stop(3, f"The grader failed. This is no verdict on your code.\n{traceback.format_exc()}")


def _stop(code: int, message: str) -> None:
    from grader.report.words import inert

    print(f"grade: {inert(message)}", file=sys.stderr)
    sys.exit(code)
