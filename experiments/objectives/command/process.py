"""Running a command without a shell, and reading what it prints."""

import codecs
import math
import os
import select
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from experiments.core.process_tree import kill_started_by

POLL_SECONDS = 0.25
GRACE_SECONDS = 1  # for which a child may keep the output open after the command has ended, as `tee` does


@contextmanager
def started(words: list[str], folder: Path) -> Iterator["subprocess.Popen[bytes]"]:
    """Run a command from a worker. If the block ends before its output does, it is killed with all its children."""
    with subprocess.Popen(
        words,
        bufsize=0,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd=folder,
        # Python would hold back its lines, and rich would wrap them.
        env={"PYTHONUNBUFFERED": "1", **os.environ, "COLUMNS": "200"},
    ) as process:
        try:
            yield process
        finally:
            if process.stdout and not process.stdout.closed:
                kill_started_by(os.getpid())


def output_of(process: "subprocess.Popen[bytes]") -> Iterator[str]:
    """What it prints, in pieces, until it has ended. All goes to standard error too, which is the trial's log."""
    assert process.stdout
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    deadline = math.inf
    while time.monotonic() < deadline:
        if sys.platform == "win32" or select.select([process.stdout], [], [], POLL_SECONDS)[0]:
            if not (chunk := process.stdout.read(1 << 16)):
                process.stdout.close()
                process.wait()
                return
            sys.stderr.buffer.write(chunk)
            yield decoder.decode(chunk)
        if deadline == math.inf and process.poll() is not None:
            deadline = time.monotonic() + GRACE_SECONDS
