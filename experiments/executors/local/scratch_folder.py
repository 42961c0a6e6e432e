"""The temporary folder from which workers read the trainers and their data."""

import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

PREFIX = "mlp-sweep-scratch-"


class ScratchFolder:
    """Its owner holds a lock on it. So a folder that nobody has locked belongs to a dead sweep, and can be removed."""

    def __init__(self) -> None:
        while not self._make():
            pass

    def remove(self) -> None:
        self.lock.close()
        shutil.rmtree(self.path, ignore_errors=True)

    def _make(self) -> bool:
        """Make and lock the folder. False if another sweep removed it in the moment before it was locked."""
        self.path = Path(tempfile.mkdtemp(prefix=PREFIX))
        try:
            self.lock = (self.path / "lock").open("ab")
        except FileNotFoundError:
            return False
        with suppress(OSError):  # where locks do not work, `clear_abandoned` removes nothing either
            _lock(self.lock, wait=True)
        if not (is_there := (self.path / "lock").exists()):
            self.lock.close()
        return is_there


def clear_abandoned() -> None:
    """Remove the folders of sweeps that were killed together with their workers."""
    with suppress(OSError):  # there may be no temporary folder
        for path in Path(tempfile.gettempdir()).glob(f"{PREFIX}*"):
            if not path.is_symlink():
                with suppress(OSError):
                    _remove_unless_locked(path)


def _remove_unless_locked(path: Path) -> None:
    if sys.platform == "win32":
        (path / "lock").unlink(missing_ok=True)  # this fails while its owner has it open
        shutil.rmtree(path)
    elif (path / "lock").exists():
        with (path / "lock").open("r+b") as file:  # creating it could stop its owner from removing the folder
            _lock(file, wait=False)
            shutil.rmtree(path)
    else:
        path.rmdir()  # only an empty one is surely not in use


def _lock(file: BinaryIO, wait: bool) -> None:
    """A lock shows that the owner lives. A process id would not, since it differs between containers."""
    if sys.platform != "win32":  # there, to have the file open is to lock it
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
