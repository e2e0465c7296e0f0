"""What the worker does with a request: run the children, then judge."""

import gc
from functools import lru_cache
from pathlib import Path
from typing import Literal
from unittest.mock import patch

import msgspec
import torch

from grader import catalog
from grader.engine import child, definitions
from grader.engine.judging import Judge
from grader.engine.messages import Fault, Hello, Request, Setup
from grader.engine.replies import Job, Ready, Reply, read_replies
from grader.errors import GraderError, UsageError
from grader.isolation import confinement
from grader.isolation.processes import Ending
from grader.isolation.sandbox import Sandbox
from grader.results import ExerciseResult


class Grader:
    def __init__(self, setup: Setup, root: Path) -> None:
        # A library that asks for CUDA as it loads can spoil CUDA for every fork.
        with patch.multiple(torch.cuda, is_available=lambda: False, device_count=lambda: 0):
            self.files = {id: definitions.prepare(id, root / "files") for id in setup.exercises}
            for id in setup.exercises:
                definitions.checks(id)
        gc.freeze()  # so that a child's collector doesn't copy every page
        self.sandbox = Sandbox(root, child.main, child.__name__, setup.fork)  # before any oracle is imported
        self.cuda = setup.device != "cpu" and self._cuda_works(required=setup.device == "cuda", root=root)
        confined = confinement.landlock_version() >= confinement.FULL_LANDLOCK
        self.hello = Hello("cuda" if self.cuda else "simulated-cuda", confined)
        self._judge = lru_cache(maxsize=len(setup.exercises))(self._new_judge)

    def grade(self, request: Request) -> ExerciseResult:
        id = request.program.exercise
        judge = self._judge(id, request.seed)
        runs: list[Literal["simulated", "elsewhere", "real"]] = ["simulated"]
        if self.cuda:
            runs = ["elsewhere", "real"] if any(check.kind == "device" for check in judge.checks) else ["elsewhere"]
        replies: list[Reply] = []
        for gpu in runs:
            job = msgspec.json.encode(Job(request, str(self.files[id]), gpu))
            data, ending = self.sandbox.run(job, request.timeout, meanwhile=judge.expect)
            if ending.how == "cancelled":
                return judge.exercise.zero("grader_error", "Grading was stopped.")
            seen = read_replies(data)
            if not seen and not data:
                raise GraderError(f"The child process didn't start ({ending.how}, code {ending.code}).")
            if seen and isinstance(seen[0], Fault):
                raise GraderError(f"The child process didn't start.\n{seen[0].text}")
            replies += seen
            if ending != Ending("exited", 0):
                break
        return judge.judge(replies, ending, request.timeout)

    def _new_judge(self, id: str, seed: int) -> Judge:
        return Judge(catalog.get(id), seed, self.files[id])

    def _cuda_works(self, required: bool, root: Path) -> bool:
        """Ask a child, under its usual limits. Touching CUDA here would spoil it for every fork."""
        reason = "This PyTorch is a build without CUDA."
        if torch.version.cuda or torch.version.hip:
            job = msgspec.json.encode(Job(None, str(root / "files"), "real"))
            replies = read_replies(self.sandbox.run(job, timeout=60)[0])
            if replies == [Ready()]:
                return True
            reason = next((r.text.strip().splitlines()[-1] for r in replies if isinstance(r, Fault)), "CUDA crashed.")
        if required:
            raise UsageError(f"--device cuda needs a GPU, and none can be used here. {reason} Try --device auto.")
        return False
