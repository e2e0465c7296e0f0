"""The two errors that end a command with a plain message."""


class UsageError(Exception):
    """The user asked for something that can't be done. Exit code 2."""


class GraderError(Exception):
    """The grader itself is at fault. Exit code 3, and never a student's zero."""
