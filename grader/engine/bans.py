"""Notice an answer that runs what it was asked to write. The docs list what this only deters."""

import os
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatchcase
from functools import wraps
from pathlib import PurePath
from types import FrameType, ModuleType
from typing import Any
from unittest.mock import patch

from torch.overrides import TorchFunctionMode

from grader import catalog
from grader.authoring.permission import permitted


class Ban(TorchFunctionMode):
    """A plain entry of `forbidden` is part of a torch function's name. A dotted one is an attribute to watch.

    The mode sees a torch function under any alias, and a class's method is shared by every alias of the class.
    An entry with a `*` is a pattern for the `module.function` of Python code, and needs no import of that module.
    """

    def __init__(self, forbidden: list[str]) -> None:
        super().__init__()
        self.functions = [name for name in forbidden if "." not in name]
        self.attributes = [name for name in forbidden if "." in name and "*" not in name]
        self.patterns = [name for name in forbidden if "*" in name]
        self.armed = False
        self.used = ""
        self._verdicts: dict[str, bool] = {}
        self._matches: dict[str, bool] = {}

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(func, "__name__", "")
        if name not in self._verdicts:
            self._verdicts[name] = any(part in name for part in self.functions)
        if self._verdicts[name]:
            self.trip(f"PyTorch's `{name}`")
        return func(*args, **(kwargs or {}))

    def trip(self, what: str) -> None:
        if self.armed and not permitted.get():
            self.used = self.used or what

    @contextmanager
    def installed(self) -> Iterator[None]:
        """Enter this before the answer is imported, so that its own imports get the watched attributes."""
        with ExitStack() as stack:
            for path in self.attributes:
                owner, name = path.rsplit(".", 1)
                holder = pkgutil.resolve_name(owner)
                stack.enter_context(patch.object(holder, name, self._watched(getattr(holder, name), path)))
            yield

    @contextmanager
    def watching(self) -> Iterator[None]:
        self.armed, self.used = True, ""
        profiler = sys.getprofile()
        if self.patterns:
            sys.setprofile(self._profile)
        try:
            with self if self.functions else ExitStack():
                yield
        finally:
            self.armed = False
            if self.patterns:
                sys.setprofile(profiler)

    def _profile(self, frame: FrameType, event: str, _: Any) -> None:
        if event == "call":
            name = f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}"
            if name not in self._matches:
                self._matches[name] = any(fnmatchcase(name, pattern) for pattern in self.patterns)
            if self._matches[name]:
                self.trip(f"`{name}`")

    def _watched(self, original: Any, path: str) -> Any:
        @wraps(original)
        def watched(*args: Any, **kwargs: Any) -> Any:
            self.trip(f"`{path.removesuffix('.forward').removesuffix('.__call__')}`")
            return original(*args, **kwargs)

        return watched


class OffLimits(PermissionError):
    """The answer reached for the grader's or the solutions' code."""


def guard_private_code(ban: Ban) -> None:
    """Refuse the grader's modules and the solutions to this process, for good."""
    exercises = catalog.exercises()
    folders = tuple(os.path.realpath(root) + os.sep for root in catalog.__path__)

    def private(event: str, target: Any) -> bool:
        if event == "import":
            return target.split(".")[0] == "solutions" or target.startswith("grader.")
        if not isinstance(target, str | bytes | os.PathLike):
            return False
        path = PurePath(os.fsdecode(target))
        stem = path.name.split(".")[0]
        if stem in ("oracle", "mistakes"):
            return os.path.realpath(path).startswith(folders)
        return stem in exercises and "solutions" in path.parts[-3:-1]

    def audit(event: str, args: tuple[Any, ...]) -> None:
        if event in ("open", "import") and private(event, args[0]):
            ban.trip("the grader's or the solutions' code")
            raise OffLimits("the grader's or the solutions' code")

    # Only a module that isn't loaded yet raises the import event. `check` may be left in an answer cell.
    for name in [name for name in sys.modules if name.startswith("grader.")]:
        del sys.modules[name]
    sys.modules["grader"] = public = ModuleType("grader")
    vars(public).update(check=lambda *_, **__: None, bring=lambda *_: None, __path__=[])
    sys.addaudithook(audit)
