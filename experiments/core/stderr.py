"""Notes and errors for the user, on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import NoReturn

from mlpcore.errors import InputError


def print_note(text: str) -> None:
    """Print a line, in place of the progress bar if there is one."""
    erase_line = "\r\x1b[K" if sys.stderr.isatty() else ""
    print(erase_line + text, file=sys.stderr, flush=True)


print_note_once = cache(print_note)


@contextmanager
def exit_on_error() -> Iterator[None]:
    """Turn bad input, a disk error or Ctrl-C into a short message and an exit status, with no traceback."""
    try:
        yield
    except KeyboardInterrupt as stop:
        _exit(130, f"\n{str(stop) or 'Stopped.'}")
    except InputError as error:
        _exit(2, f"Error: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _exit(2, f"Error: {place}{error.strerror or error}.\nCheck the path, its permissions and the free space.")


def _exit(status: int, message: str) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(status)
