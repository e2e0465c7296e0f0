"""Watch a process from outside, and end it with all that it started."""

import os
import select
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import psutil
from msgspec import Struct

MEMORY = 2 * 2**30  # what a child may use beyond what it starts with
START_UP = 300.0  # seconds for a child to get ready; one that is spawned imports torch first
GRACE = 0.5  # seconds past the timeout, for the child to say where it is stuck


class Ending(Struct):
    how: Literal["exited", "timeout", "memory", "cancelled"]
    code: int = 0  # negative for a signal


CANCEL = "cancel"  # while a file of this name is beside the children's folders, no child may go on


def supervise(pid: int, poll: Callable[[], int | None], replies: Path, timeout: float) -> Ending:
    """Wait for a child. Its clock and its memory count from its first reply."""
    process, cancel = psutil.Process(pid), str(replies.parents[1] / CANCEL)
    deadline, ceiling = time.monotonic() + START_UP, None
    with _napping(pid) as nap:
        while (code := poll()) is None:
            if os.path.exists(cancel):
                return Ending("cancelled")
            if time.monotonic() > deadline:
                return Ending("timeout")
            with suppress(psutil.Error):
                if ceiling is None and replies.stat().st_size:
                    deadline, ceiling = time.monotonic() + timeout + GRACE, process.memory_info().rss + MEMORY
                elif ceiling is not None and process.memory_info().rss > ceiling + MEMORY // 2:
                    return Ending("memory")
            nap()
    return Ending("exited", code)


@contextmanager
def _napping(pid: int) -> Iterator[Callable[[], object]]:
    """Gives a short sleep which, where the system allows, ends as soon as the process does."""
    try:
        handle = os.pidfd_open(pid)
    except (AttributeError, OSError):
        handle = None
    try:
        yield (lambda: time.sleep(0.005)) if handle is None else (lambda: select.select([handle], [], [], 0.025))
    finally:
        if handle is not None:
            os.close(handle)


def kill_descendants(pid: int | None = None) -> None:
    """Kill everything below a process, and what those start meanwhile."""
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        while living := [child for child in parent.children(recursive=True) if _alive(child)]:
            for child in living:
                with suppress(psutil.NoSuchProcess):
                    child.kill()
            time.sleep(0.001)


def _alive(process: psutil.Process) -> bool:
    try:
        return bool(process.status() != psutil.STATUS_ZOMBIE)
    except psutil.Error:
        return False


def reap() -> None:
    """Kill and collect this process's children, adopted ones included. POSIX only."""
    with suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                kill_descendants()
