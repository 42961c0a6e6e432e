"""An objective whose trials can be held up, for tests that kill or interrupt a sweep."""

import psutil

GATED = """
import os, pathlib, time

def train(x, seed):
    if x < 0:
        os._exit(3)
    gate = pathlib.Path({folder!r})
    if x == 9 and not (gate / "open").exists():
        (gate / f"{{os.getpid()}}.pid").touch()
        while not (gate / "open").exists():
            time.sleep(0.02)
    return x + seed / 100
"""


class Gate:
    """An objective whose trials of x=9 wait until they are let through, so that no test depends on timing."""

    def __init__(self, folder):
        self.folder, self.objective = folder, f"{folder / 'gated.py'}:train"
        folder.mkdir()
        (folder / "gated.py").write_text(GATED.format(folder=str(folder)))

    def waiting(self):
        """The living processes that have come to the gate."""
        pids = {int(path.stem) for path in self.folder.glob("*.pid")}
        return [psutil.Process(pid) for pid in pids if psutil.pid_exists(pid)]

    def open(self):
        (self.folder / "open").touch()
