"""The process that runs a student's code. It sees inputs, never expected values or scores."""

import os
import random
import sys
import threading
import traceback
from pathlib import Path

import msgspec
import numpy as np
import torch

from grader import catalog
from grader.engine import answering, bans, definitions, failures, messages
from grader.engine.loader import Loader
from grader.engine.messages import Fault, Request
from grader.engine.replies import Job, Ready, Reply, Stuck
from grader.isolation import confinement


def main(folder: Path) -> None:
    replies = (folder / "replies").open("ab", buffering=0)

    def send(reply: Reply) -> None:
        replies.write(messages.line(reply))

    try:
        job = msgspec.json.decode((folder / "job").read_bytes(), type=Job)
        if job.gpu != "real":
            os.environ["CUDA_VISIBLE_DEVICES"] = ""
        if job.request:
            definitions.checks(job.request.program.exercise)
            for id in job.request.program.stand_ins:
                definitions.oracle(id)
        confinement.confine(folder / "scratch", [Path(job.files)], cuda=job.gpu == "real")
        if job.gpu == "real":
            (torch.ones(2, 2, device="cuda") @ torch.ones(2, 2, device="cuda")).cpu()
    except Exception:
        send(Fault(failures.clean(traceback.format_exc(), 4000)))
        os._exit(0)
    send(Ready())
    if job.request:
        _answer(job, job.request, send)
    os._exit(0)  # the answer's threads and exit handlers get no say


def _answer(job: Job, request: Request, send: answering.Send) -> None:
    exercise, loader = catalog.get(request.program.exercise), Loader(request.program)
    prober = answering.prober_for(exercise, loader, request.seed, Path(job.files), job.gpu)
    assert prober.ban is not None

    def say_where() -> None:
        stack = traceback.walk_stack(sys._current_frames()[threading.main_thread().ident or 0])
        send(Stuck(failures.frames(reversed(list(stack)), loader.labels)))

    alarm = threading.Timer(request.timeout, say_where)
    alarm.daemon = True
    alarm.start()
    random.seed(request.seed)
    np.random.seed(request.seed % 2**32)
    bans.guard_private_code(prober.ban)
    answering.answer(loader, prober, send)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
