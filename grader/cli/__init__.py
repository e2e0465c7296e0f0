"""The `grade` command: arguments and exit codes only. Each command imports what it needs when it runs."""

import io
import signal
import sys
import traceback

import click

from grader.cli import course, exam, instructor, student
from grader.errors import GraderError, UsageError

HELP = ["-h", "--help"]


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InOrder,
    commands={**student.app.commands, "exam": exam.app, **instructor.app.commands, **course.app.commands},
    context_settings={"help_option_names": HELP},
)
@click.version_option(package_name="attention-grader")
def grade() -> None:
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
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, _: sys.exit(128 + number))  # unwinds, and so ends the workers
    arguments = ["--help"] if sys.argv[1:] == ["help"] else sys.argv[1:]
    if not arguments or arguments[0] not in (*HELP, "--version", *grade.commands):
        arguments.insert(0, "run")
    try:
        grade(arguments, prog_name="grade", obj=list(grade.commands))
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
