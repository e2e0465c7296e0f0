"""Writes that survive a kill, and reads of versioned JSON."""

import os
import secrets
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TypeVar

import msgspec

from grader.errors import UsageError

T = TypeVar("T")


def write(path: Path, content: str | bytes) -> None:
    """Replace `path` in one step: a reader sees the old content or the new, never a part."""
    data = content.encode() if isinstance(content, str) else content
    if path.exists() and not path.is_file():  # such as /dev/stdout, which can't be replaced
        path.write_bytes(data)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{secrets.token_hex(4)}.partial")
    try:
        partial.write_bytes(data)
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def create(path: Path, content: str | bytes) -> bool:
    """Write a file, unless there is one. Returns whether it did."""
    if os.path.lexists(path):
        return False
    write(path, content)
    return True


def locked(path: Path, timeout: float = 30) -> AbstractContextManager[object]:
    """A lock between processes, which the system lifts when its holder dies."""
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path, timeout=timeout)


def save(path: Path, value: object) -> None:
    write(path, msgspec.json.format(msgspec.json.encode(value)) + b"\n")


class _Versioned(msgspec.Struct):
    format: int


def load(path: Path, kind: type[T], newest: int = 1) -> T:
    data = path.read_bytes()
    try:
        if msgspec.json.decode(data, type=_Versioned).format > newest:
            raise UsageError(f"{path} was written by a newer attention-grader. Upgrade to read it.")
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise UsageError(f"{path} is damaged ({error}). Move it away to start afresh.") from None
