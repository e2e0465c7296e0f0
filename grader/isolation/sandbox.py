"""Start one child at a time, by fork where that is safe and by spawn elsewhere.

A child reads `job` in its folder and appends to `replies` there. Files, unlike pipes, can't block either side
and keep what was written before a crash.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import msgspec

from grader.errors import GraderError
from grader.isolation import confinement, processes
from grader.isolation.processes import Ending

CAN_FORK = sys.platform == "linux"


class Sandbox:
    """Make it while this process holds no secret: a forked child inherits the memory of this moment."""

    def __init__(self, root: Path, main: Callable[[Path], None], module: str, fork: bool) -> None:
        """`main(folder)` is the child. `python -m module folder` must call it too."""
        self.root, self.module, self.fork = root, module, fork and CAN_FORK
        confinement.adopt_orphans()
        confinement.landlock_version()
        confinement.libraries()
        if self.fork:
            (their_in, our_out), (our_in, their_out) = os.pipe(), os.pipe()
            if os.fork() == 0:
                try:
                    os.close(our_in)
                    os.close(our_out)
                    _serve(main, their_in, their_out)
                finally:
                    os._exit(0)
            os.close(their_in)
            os.close(their_out)
            self._requests, self._endings = open(our_out, "wb", buffering=0), open(our_in, "rb")  # noqa: SIM115

    def run(self, job: bytes, timeout: float, meanwhile: Callable[[], object] = lambda: None) -> tuple[bytes, Ending]:
        folder = Path(tempfile.mkdtemp(dir=self.root))
        try:
            (folder / "scratch").mkdir()
            (folder / "job").write_bytes(job)
            with (folder / "replies").open("w+b") as replies:
                ending = (self._forked if self.fork else self._spawned)(folder, timeout, meanwhile)
                return replies.read(min(os.fstat(replies.fileno()).st_size, confinement.MAX_FILE)), ending
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _forked(self, folder: Path, timeout: float, meanwhile: Callable[[], object]) -> Ending:
        self._requests.write(msgspec.json.encode([str(folder), timeout]) + b"\n")
        try:
            meanwhile()
        finally:
            line = self._endings.readline()
        if not line:
            raise GraderError("The process that starts the children has ended.")
        return msgspec.json.decode(line, type=Ending)

    def _spawned(self, folder: Path, timeout: float, meanwhile: Callable[[], object]) -> Ending:
        quiet = subprocess.DEVNULL
        command = [sys.executable, "-m", self.module, str(folder)]
        child = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
        try:
            meanwhile()
            return processes.supervise(child.pid, child.poll, folder / "replies", timeout)
        finally:
            processes.kill_descendants()
            child.wait()
            if os.name == "posix":
                processes.reap()


def _serve(main: Callable[[Path], None], requests: int, endings: int) -> None:
    """The fork server. It never sees a job's content, so one student's code isn't in the next one's memory."""
    confinement.adopt_orphans()
    keep = sorted((requests, endings))
    os.closerange(3, keep[0])
    os.closerange(keep[0] + 1, keep[1])
    with open(requests, "rb") as lines:
        for line in lines:
            name, timeout = msgspec.json.decode(line)
            pid = os.fork()
            if pid == 0:
                _become_child(main, Path(name), keep)

            def poll(pid: int = pid) -> int | None:
                ended, status = os.waitpid(pid, os.WNOHANG)
                return os.waitstatus_to_exitcode(status) if ended else None

            ending = processes.supervise(pid, poll, Path(name, "replies"), timeout)
            processes.reap()
            os.write(endings, msgspec.json.encode(ending) + b"\n")


def _become_child(main: Callable[[Path], None], folder: Path, pipes: list[int]) -> None:
    try:
        os.setsid()
        for descriptor in pipes:
            os.close(descriptor)
        quiet = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(quiet, descriptor)
        main(folder)
    finally:
        os._exit(1)
