"""What the commands share: how they are called, exit statuses, and errors without tracebacks."""

import ast
import gc
import importlib
import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from experiments.core import interrupts
from mlpcore.errors import InputError, did_you_mean

SCRIPT = "mlp-sweep"
_by_script = False
_own_process = False  # as opposed to a user's, who calls `run_sweep` or has an app of their own


def script() -> None:
    """`mlp-sweep NAME ARGS` is the command of that name, and `mlp-sweep ARGS` is the sweep."""
    global _by_script
    _by_script = True
    run(_dispatch)


def commands() -> dict[str, str]:
    """Each module of the package that can be run, with the first line of its docstring."""
    sources = {path.stem: path.read_text("utf-8") for path in sorted(Path(__file__).parents[1].glob("*.py"))}
    return {
        name: (ast.get_docstring(ast.parse(source)) or "").partition("\n")[0]
        for name, source in sources.items()
        if "console.run(main)" in source
    }


def program(command: str) -> tuple[str, ...]:
    """The words that start a command, in the form by which the user started this one."""
    if not _by_script:
        return "python", "-m", f"experiments.{command}"
    return (SCRIPT,) if command == "sweep" else (SCRIPT, command)


def usage(command: str) -> str:
    """The same as one text, for a parser's `prog`."""
    return " ".join(program(command))


def is_own_process() -> bool:
    return _own_process


def import_seaborn() -> None:
    """In a process of our own, without scipy.stats, which would double the time and serves only other plots."""
    hidden = [name for name in ("scipy.stats", "scipy.cluster") if _own_process and name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        importlib.import_module("seaborn")
    finally:
        for name in hidden:
            del sys.modules[name]


def run(main: Callable[[], None]) -> None:
    global _own_process
    _own_process = True
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a class name that the terminal cannot show is no failure
    # Imports make many objects that are never garbage. Looking through them, again at exit, takes half a second.
    gc.set_threshold(50_000)
    with explained(), interrupts.noticed():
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


def _dispatch() -> None:
    command = "sweep"
    if sys.argv[1:] and sys.argv[1].isidentifier():  # an override has a sign in it, and a flag a dash
        command = sys.argv.pop(1)
        if command not in (known := list(commands())):
            raise InputError(
                f"There is no command {command}.{did_you_mean(command, known)}\n"
                f"The commands are {', '.join(known)}. A sweep's keys are written key=value."
            )
    importlib.import_module(f"experiments.{command}").main()


def _leave(status: int, message: str) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(status)
