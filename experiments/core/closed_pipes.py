"""Letting a command finish its work when the reader of its output has gone, as `head` goes after a few lines."""

import io
import os
import stat
import sys
from contextlib import suppress
from typing import Any


class _Pipe(io.FileIO):
    def write(self, content: Any, /) -> int:
        try:
            return super().write(content)
        except BrokenPipeError:
            return len(content)


def ignore_closed_pipes() -> None:
    """From now on, drop what is printed to a pipe that has no reader."""
    for name, stream in (("stdout", sys.__stdout__), ("stderr", sys.__stderr__)):
        with suppress(OSError, ValueError):  # the stream may be closed
            if stream and getattr(sys, name) is stream and stat.S_ISFIFO(os.fstat(stream.fileno()).st_mode):
                stream.flush()
                pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
                setattr(sys, name, io.TextIOWrapper(pipe, stream.encoding, stream.errors, line_buffering=True))
