"""Grade a program in this process, for practice in a notebook. Nothing is isolated, and there is no time limit."""

import atexit
import io
import random
import shutil
import sys
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stderr
from functools import cache
from pathlib import Path
from unittest.mock import patch

import torch

from grader import catalog
from grader.engine import answering, definitions
from grader.engine.judging import Judge
from grader.engine.loader import Loader
from grader.engine.replies import Reply
from grader.gpu.simulation import reset_default_device
from grader.isolation.processes import Ending
from grader.program import Program
from grader.results import ExerciseResult


def device() -> str:
    return "cuda" if torch.cuda.is_available() else "simulated-cuda"


def run(program: Program, seed: int, labels: Mapping[str, str]) -> ExerciseResult:
    """`labels` names further files that hold the student's code."""
    exercise, replies = catalog.get(program.exercise), list[Reply]()
    with _as_in_a_worker(exercise.id):
        files = definitions.prepare(exercise.id, _scratch())
        for gpu in ["elsewhere", "real"] if device() == "cuda" else ["simulated"]:
            loader = Loader(program)
            loader.labels.update(labels)
            with patch("torch.cuda.is_available", lambda real=gpu == "real": real):
                answering.answer(loader, answering.prober_for(exercise, loader, seed, files, gpu), replies.append)
        reset_default_device()  # the answer may have set one
        return Judge(exercise, seed, files).judge(replies, Ending("exited"), timeout=0)


@cache
def _scratch() -> Path:
    folder = tempfile.mkdtemp(prefix="grader-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


@contextmanager
def _as_in_a_worker(exercise: str) -> Iterator[None]:
    """Set the global state that a worker has, and put the notebook's own back afterwards.

    Nothing may reach stderr: nbgrader gives 0 to a cell that writes there.
    """
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore")
        definitions.checks(exercise)  # before stderr is replaced, since loggers keep the stream that they first see
        stack.enter_context(redirect_stderr(io.StringIO()))
        stack.enter_context(torch.random.fork_rng(devices=[]))
        stack.callback(random.setstate, random.getstate())
        stack.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_default_dtype(torch.float32)
        if torch.get_default_device().type != "cpu":
            stack.callback(torch.set_default_device, torch.get_default_device())
            reset_default_device()
        stack.enter_context(patch.object(torch.jit._state._enabled, "enabled", False))
        stack.enter_context(patch.object(torch, "compile", lambda model=None, **_: model or (lambda inner: inner)))
        if transformers := sys.modules.get("transformers"):
            logging = transformers.logging
            stack.callback(logging.set_verbosity, logging.get_verbosity())
            logging.set_verbosity_error()
            if logging.is_progress_bar_enabled():
                stack.callback(logging.enable_progress_bar)
                logging.disable_progress_bar()
        yield
