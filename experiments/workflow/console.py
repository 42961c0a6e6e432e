"""What the commands share: exit statuses, and errors without tracebacks."""

import gc
import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

from mlpcore.errors import InputError


def run(main: Callable[[], None]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a class name that the terminal cannot show is no failure
    # Imports make many objects that are never garbage. Looking through them, again at exit, takes half a second.
    gc.set_threshold(50_000)
    with explained():
        main()
    gc.freeze()


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as stop:
        _leave(130, f"\n{str(stop) or 'Stopped.'}")
    except InputError as error:
        _leave(2, f"Error: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _leave(2, f"Error: {place}{error.strerror or error}.\nCheck the path, its permissions and the free space.")


def _leave(status: int, message: str) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(status)
