"""What a demo is given. Demos are practice, so the student's code runs in this process."""

import importlib
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import transformers

from grader.engine import failures
from grader.engine.loader import Loader
from grader.errors import UsageError
from grader.program import Program
from grader.report.terminal import Screen


@dataclass
class Stage:
    answers: dict[str, ModuleType]  # by exercise
    screen: Screen
    model: str | None = None  # from --model
    text: str | None = None  # from --text

    def load(self, kind: Any, default: str, **options: Any) -> Any:
        """`kind.from_pretrained` of the chosen model, or else of `default`. A download shows its progress."""
        name = self.model or default
        try:
            return kind.from_pretrained(name, **options)
        except (OSError, ValueError, RuntimeError) as error:
            reason = failures.clean(str(error).strip().partition("\n")[0], 300)
            if Path(name).is_dir():
                raise UsageError(f"{name} doesn't hold a model that fits this demo. {reason}") from None
            raise UsageError(
                f"Can't get {name} from Hugging Face. The first run of a demo needs the internet: check that you are "
                f"online and that the name is right, or give a saved model with --model FOLDER. ({reason})"
            ) from None


def perform(name: str, programs: Sequence[Program], screen: Screen, model: str | None, text: str | None) -> bool:
    transformers.logging.set_verbosity_error()
    demo = importlib.import_module(f"grader.demos.{name.replace('-', '_')}")
    loaders = [Loader(program) for program in programs]
    with ExitStack() as stack:
        answers = {loader.program.exercise: stack.enter_context(loader).load() for loader in loaders}
        try:
            return bool(demo.run(Stage(answers, screen, model, text)))
        except Exception as error:
            failure = failures.describe(error, {file: label for each in loaders for file, label in each.labels.items()})
            if not failure.frames:
                raise
    line = failure.frames[-1]
    screen.say(f"Your code raised an exception on the real model. {failure.text}", "red")
    screen.say(f"{line.file}, line {line.line}: {line.code}\n{'   '.join(line.tensors)}")
    return False
