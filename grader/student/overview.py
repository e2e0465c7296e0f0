"""Progress and hints on the screen."""

from collections.abc import Sequence
from pathlib import Path

from grader.catalog import Exercise
from grader.report import words
from grader.report.terminal import FAILED, LOOKS, Screen
from grader.student import hints
from grader.student.progress import Standing


def summary(rows: Sequence[Standing]) -> str:
    current = [row for row in rows if not row.stale]
    score = words.points(round(sum(row.score for row in current), 2), round(sum(row.max_score for row in rows), 2))
    return f"{sum(row.status == 'passed' for row in current)} of {len(rows)} exercises pass, {score} points."


def show(screen: Screen, rows: Sequence[Standing]) -> None:
    def cells(row: Standing) -> list[tuple[str, str]]:
        mark, colour = ("?", "yellow") if row.stale or row.status == "not_graded" else LOOKS.get(row.status, FAILED)
        said = "" if row.status == "missing" else words.STATUSES.get(row.status, row.status.replace("_", " "))
        said = f"stale (was: {said})" if row.stale else said
        return [
            (mark, colour),
            (row.id, ""),
            (row.track, "dim"),
            (words.points(row.score, row.max_score), ""),
            (said, colour),
        ]

    screen.table(map(cells, rows), right=3)
    screen.say(f"\n{summary(rows)}", "bold")
    if all(row.status == "missing" for row in rows):
        screen.say("This folder holds no exercises. `grade init DIR` writes the stubs.")
    elif any(row.stale or row.status == "not_graded" for row in rows):
        screen.say("The code marked ? has changed since it was last graded. Run `grade`.")


def hint(screen: Screen, workspace: Path, exercise: Exercise, again: str) -> None:
    given = hints.next_hints(workspace, exercise)
    screen.say(f"Hints for {given.about}", "bold")
    for step, text in given.shown:
        screen.say(f"\n{step}: {text}")
    screen.say(f"\n{again} for a stronger one." if given.more else "\nThat was the last hint.", "dim")
