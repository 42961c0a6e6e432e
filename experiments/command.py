"""What the commands share: exit statuses, and errors without tracebacks."""

import io
import sys
from collections.abc import Callable
from typing import NoReturn

from mlpcore.errors import InputError


def run(main: Callable[[], int | None]) -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a class name that the terminal cannot show is no failure
    try:
        sys.exit(main())
    except KeyboardInterrupt as stop:
        print(f"\n{str(stop) or 'Stopped.'}", file=sys.stderr)
        sys.exit(130)
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(
            f"Error: {place}{error.strerror or error}.\nCheck the path, its permissions and the free space.",
            file=sys.stderr,
        )
    sys.exit(2)
