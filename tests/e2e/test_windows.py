"""Ctrl-C, kills and a resume on Windows, which has no signals or sessions. `emulated.sh windows` runs them in Wine."""

import subprocess
import sys

import psutil
import pytest

from tests.helpers import environment, finish, gone, run, start, stored, trials_of, wait_for

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="test_faults.py does the same with signals")

FUNCTION = """
import os, subprocess, sys, time
from pathlib import Path

def train(x, seed):
    if x == 3 and Path("hold").exists():
        child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(600)"])
        Path("pids").write_text(f"{os.getpid()} {child.pid}")
        try:
            time.sleep(600)
        except KeyboardInterrupt:
            Path("worker got Ctrl-C").touch()
    return x + seed / 10
"""
# Ctrl-C goes to every process of a console, so its sender joins the sweep's console, and ignores it.
PRESS_CTRL_C = """
import ctypes, sys
kernel32 = ctypes.windll.kernel32
kernel32.FreeConsole()
assert kernel32.AttachConsole(int(sys.argv[1])) and kernel32.SetConsoleCtrlHandler(None, True)
assert kernel32.GenerateConsoleCtrlEvent(0, 0)
"""
SWEEP = ["-m", "objective=train.py:train", "x=1,2,3", "seeds=1", "n_jobs=2", "name=a", "report=false"]


@pytest.fixture
def held(tmp_path):
    """A sweep with two trials stored, the worker that runs the third, and a child of that trial."""
    (tmp_path / "train.py").write_text(FUNCTION)
    (tmp_path / "hold").touch()
    options = {"env": environment(TMPDIR=str(tmp_path)), "creationflags": subprocess.CREATE_NO_WINDOW}
    sweep = start("sweep", *SWEEP, cwd=tmp_path, **options)
    pids = wait_for(lambda: (tmp_path / "pids").exists() and (tmp_path / "pids").read_text().split())
    wait_for(lambda: stored(tmp_path) == 2)
    return sweep, *(psutil.Process(int(pid)) for pid in pids)


def resume(folder):
    (folder / "hold").unlink()
    printed = run("sweep", *SWEEP, cwd=folder, env=environment(TMPDIR=str(folder)))
    assert "Trained 1 trial, and found 2 in the store" in printed
    trials = trials_of(folder / "results/a")
    assert list(trials["score"] - trials["seed"] / 10) == pytest.approx([1, 2, 3])
    assert not list(folder.glob("mlp-sweep-scratch-*"))


def test_ctrl_c_reaches_only_the_sweep_which_then_resumes(held, tmp_path):
    sweep, worker, child = held
    subprocess.run([sys.executable, "-S", "-c", PRESS_CTRL_C, str(sweep.pid)], check=True)
    finish(sweep, status=130)
    wait_for(lambda: gone([worker, child]))
    assert not (tmp_path / "worker got Ctrl-C").exists()
    resume(tmp_path)


def test_a_kill_of_the_sweep_and_its_worker_leaves_no_child_and_no_scratch_folder(held, tmp_path):
    sweep, worker, child = held
    worker.suspend()  # so that it cannot clean up
    sweep.kill()
    worker.kill()
    wait_for(lambda: gone([child]), seconds=20)
    resume(tmp_path)
