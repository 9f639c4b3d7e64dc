"""Errors that are meant for the user and need no traceback."""


class SweepError(Exception):
    """A problem that the message explains in full."""


class Undefined(SweepError):
    """Values that are each allowed, but have no meaning together."""


class OutOfRoom(Exception):
    """A kernel outgrew a buffer. The caller repeats the same draws with a larger one."""
