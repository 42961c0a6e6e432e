"""The temporary folder from which workers read the data. Its owner holds a lock, so a dead one's can be cleared."""

import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

PREFIX = "mlp-sweep-scratch-"


class ScratchFolder:
    def __init__(self) -> None:
        while not self._make():
            pass

    def remove(self) -> None:
        self.lock.close()
        shutil.rmtree(self.path, ignore_errors=True)

    def _make(self) -> bool:
        """False if another sweep cleared it in the moment before it was locked."""
        self.path = Path(tempfile.mkdtemp(prefix=PREFIX))
        try:
            self.lock = (self.path / "lock").open("ab")
        except FileNotFoundError:
            return False
        with suppress(OSError):  # where nobody can lock, nobody clears
            _lock(self.lock, wait=True)
        if not (is_there := (self.path / "lock").exists()):
            self.lock.close()
        return is_there


def clear_abandoned() -> None:
    """Remove the folders of sweeps that were killed together with their workers."""
    with suppress(OSError):  # there may be no temporary folder
        for path in Path(tempfile.gettempdir()).glob(f"{PREFIX}*"):
            if not path.is_symlink():
                with suppress(OSError), (path / "lock").open("ab") as file:
                    _lock(file, wait=False)
                    shutil.rmtree(path)


def _lock(file: BinaryIO, wait: bool) -> None:
    """Unlike a process number, a lock means the same in every container."""
    if sys.platform == "win32":
        raise OSError("Windows has no flock")
    import fcntl

    fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
