"""Sweeps under a real SLURM, whose jobs are cancelled, requeued, preempted, suspended and timed out.

They take minutes and need root, so CI leaves them out. Run them on Linux, from the project's folder:

    tests/e2e/slurm_node.sh python -m pytest -n0 tests/e2e/slurm_sweeps.py
"""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import psutil
import pytest

from tests.helpers import STARTED, environment, trials_of, wait_for

if "slurm-node-" not in os.environ.get("SLURM_CONF", ""):  # these tests cancel all of the user's jobs
    pytest.skip("Run this file through slurm_node.sh.", allow_module_level=True)

# The trial x=1 seed=1 waits for as long as the file `hold` exists.
TRAIN = """
import os, sys, time

def train(x, seed):
    with open(os.environ["FOLDER"] + "/started", "a") as file:
        print(x, seed, file=file)
    while (x, seed) == (1, 1) and os.path.exists(os.environ["FOLDER"] + "/hold"):
        if os.environ.get("GREEDY"):
            KEPT.append(b"x" * 50_000_000)
        time.sleep(0.2)
    return 10 * x + seed

KEPT = []
if __name__ == "__main__":
    print("score:", train(int(sys.argv[1]), int(sys.argv[2])))
"""
APP = """
import hydra
from train import train

@hydra.main(config_path=".", config_name="config", version_base=None)
def main(cfg):
    return train(cfg.x, cfg.seed)

if __name__ == "__main__":
    main()
"""
# Preloaded, this makes locks fail under any folder named results, as they do on a network disk without them.
NO_LOCKS = """
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int control(int file, int command, void *argument) {
    char link[64], path[4096] = "";
    sprintf(link, "/proc/self/fd/%d", file);
    readlink(link, path, sizeof path - 1);
    if ((command == F_SETLK || command == F_SETLKW || command == F_GETLK) && strstr(path, "/results/")) {
        errno = ERROR;
        return -1;
    }
    return syscall(SYS_fcntl, file, command, argument);
}
int fcntl(int, int, ...) __attribute__((alias("control")));
int fcntl64(int, int, ...) __attribute__((alias("control")));
"""
SLURM = "hydra/launcher=submitit_slurm"
OURS = f"-m experiments.sweep -m {SLURM} name=a seeds=2 n_jobs=1 report=false"
APP_KEYS = "hydra.sweeper.name=a hydra.sweeper.seeds=2 hydra.sweeper.report=false"
COMMANDS = {
    "function": f"{OURS} objective=train.py:train x=1,2 MORE",
    "command": f"{OURS} metric=score x=1,2 MORE -- {sys.executable} train.py {{x}} {{seed}}",
    "app": f"app.py -m {SLURM} hydra/sweeper=mlp_sweep {APP_KEYS} x=1,2 MORE",
}
HELD_JOB = {"function": 0, "command": 0, "app": 1}  # its index in the array
ONCE_EACH = ["1 0", "1 1", "2 0", "2 1"]
two_kinds = pytest.mark.parametrize("kind", ["function", "app"])  # a command's jobs are made as a function's are


def slurm(command):
    return subprocess.run(command.split(), capture_output=True, text=True, check=True).stdout.split()


def queue():
    return slurm("squeue --noheader --array --format=%i")


def release(job):
    """SLURM would let a requeued job wait for two minutes. It refuses one that starts again in the same second."""
    wait_for(lambda: slurm(f"squeue --noheader --format=%T --jobs={job}") == ["PENDING"])
    slurm(f"scontrol update JobId={job} StartTime=now+5")


class LaunchedSweep:
    def __init__(self, folder):
        self.folder = folder
        for name, text in {"train.py": TRAIN, "app.py": APP, "config.yaml": "x: 0\nseed: 0", "started": ""}.items():
            (folder / name).write_text(text)

    def start(self, line, **variables):
        with (self.folder / "output").open("w") as output:
            env = environment(FOLDER=str(self.folder), **variables)
            self.process = subprocess.Popen(
                [sys.executable, *line.split()], cwd=self.folder, env=env, stdout=output, stderr=output
            )
        STARTED.append(self.process)
        return self

    def held(self, kind, more="", **variables):
        """Start it, and return the id of the job that waits, once it does."""
        (self.folder / "hold").touch()
        self.start(COMMANDS[kind].replace("MORE", more), **variables)
        wait_for(lambda: "1 1" in self.started())
        return f"{next(self.folder.rglob('*_submission.sh')).name.partition('_')[0]}_{HELD_JOB[kind]}"

    def let_go(self):
        (self.folder / "hold").unlink()

    def started(self):
        return sorted((self.folder / "started").read_text().splitlines())

    def output(self):
        return (self.folder / "output").read_text()

    def finish(self, status=0):
        assert self.process.wait(240) == status, self.output()
        assert "Traceback" not in self.output()
        return self.output()

    def trials(self):
        return pd.read_csv(self.folder / "results/a/trials.csv")

    def check_whole(self):
        self.finish()
        assert self.trials()["score"].tolist() == [10, 11, 20, 21]
        assert not queue()

    def only_error(self):
        self.finish(1)
        trials = self.trials()
        assert trials["status"].tolist() == ["ok", "failed", "ok", "ok"]
        return trials["evidence"][1]


@pytest.fixture
def launched(tmp_path):
    yield LaunchedSweep(tmp_path)
    slurm("scancel --user=root")
    wait_for(lambda: not queue())


def test_the_network_gives_what_it_gives_locally(launched, sweep, table):
    launched.start(f"-m experiments.sweep -m {SLURM} name=a data={table} lr=0.1,0.3 seeds=3").finish()
    assert {"best.npz", "report.html"} <= {path.name for path in launched.folder.glob("results/a/*")}
    local = sweep({"lr": [0.1, 0.3]}, results=launched.folder / "local").folder
    pd.testing.assert_frame_equal(trials_of(launched.folder / "results/a"), trials_of(local))
    assert not list(launched.folder.glob("results/.launched/*"))


@pytest.mark.parametrize("kind", COMMANDS)
def test_a_users_code_runs_once_for_each_trial(launched, kind):
    launched.start(COMMANDS[kind].replace("MORE", "")).check_whole()
    assert launched.started() == ONCE_EACH


def test_a_search_launches_round_after_round(launched):
    launched.start(
        f"{OURS} objective=train.py:train x=interval(2,3) search=bayes compute=8 parallel=4".replace("seeds=2", "")
    )
    launched.finish()
    assert len(list(launched.folder.rglob("*_submission.sh"))) > 1
    assert set(launched.trials()["status"]) == {"ok"}


@two_kinds
def test_a_cancelled_job_fails_alone(launched, kind):
    job = launched.held(kind)
    slurm(f"scancel {job}")
    assert launched.only_error().startswith(f"its job {job} was cancelled. Its log is /")


@pytest.mark.parametrize("kind", COMMANDS)
def test_a_preempted_job_is_waited_for_and_trains_only_what_is_left(launched, kind):
    job = launched.held(kind)
    wait_for(lambda: queue() == [job])
    slurm("srun --partition=urgent --cpus-per-task=2 true")
    launched.let_go()
    release(job)
    launched.check_whole()
    assert launched.started().count("1 0") == 1
    assert "this job is preempted" in next(launched.folder.rglob(f"{job}_0_log.err")).read_text()


@two_kinds
def test_a_job_that_requeues_itself_is_waited_for(launched, kind):
    job = launched.held(kind)
    wait_for(lambda: queue() == [job])
    (task,) = (one for one in psutil.process_iter(["cmdline"]) if "submitit.core._submit" in one.info["cmdline"][:4])
    task.send_signal(signal.SIGUSR2)
    release(job)
    launched.let_go()
    launched.check_whole()
    assert launched.started().count("1 0") == 1


def test_a_job_that_is_suspended_and_then_held_is_waited_for(launched):
    job = launched.held("function")
    slurm(f"scontrol suspend {job}")
    wait_for(lambda: f"{job} is SUSPENDED" in launched.output())
    slurm(f"scontrol resume {job}")
    slurm(f"scontrol requeuehold {job}")
    wait_for(lambda: f"{job} is HELD" in launched.output() and queue() == [job])
    launched.let_go()
    slurm(f"scontrol release {job}")
    release(job)
    launched.check_whole()
    assert launched.started().count("1 0") == 1


@pytest.mark.parametrize(("kind", "warning"), [("function", 0), ("app", 30)])
def test_a_job_that_times_out_says_so(launched, kind, warning):
    """Without a warning SLURM ends the job. With one, submitit does."""
    launched.held(kind, f"hydra.launcher.timeout_min={2 if warning else 1} hydra.launcher.signal_delay_s={warning}")
    cause, log = launched.only_error().split(". Its log is ")
    assert "ran out of time" in cause
    assert ("this job is timed-out" if warning else "DUE TO TIME LIMIT") in Path(log).read_text()


@two_kinds
def test_a_job_that_runs_out_of_memory_says_so(launched, kind):
    launched.held(kind, "hydra.launcher.mem_gb=1", GREEDY="1")
    assert "ran out of memory" in launched.only_error()


@pytest.mark.parametrize(
    ("kind", "how"), [("function", signal.SIGKILL), ("function", signal.SIGINT), ("app", signal.SIGKILL)]
)
def test_jobs_outlive_their_sweep_and_the_next_one_collects_them(launched, kind, how):
    one_at_a_time = "hydra.launcher.array_parallelism=1"
    job = launched.held(kind, one_at_a_time)
    launched.process.send_signal(how)
    if how == signal.SIGINT:
        assert f"scancel {job.partition('_')[0]}\n" in launched.finish(130)
    launched.process.wait()
    launched.let_go()
    wait_for(lambda: not queue())
    launched.start(COMMANDS[kind].replace("MORE", one_at_a_time)).check_whole()
    assert launched.started() == ONCE_EACH


@two_kinds
def test_max_time_cancels_the_jobs_that_are_queued(launched, kind):
    """Another job takes the whole node for good, as soon as the first of ours has ended."""
    key = "hydra.sweeper.max_time" if kind == "app" else "max_time"
    launched.start(COMMANDS[kind].replace("MORE", f"{key}=30s hydra.launcher.array_parallelism=1"))
    wait_for(lambda: "Finished 1 of 4" in launched.output())
    (other,) = slurm("sbatch --parsable --partition=urgent --cpus-per-task=2 --output=/dev/null --wrap=sleep${IFS}600")
    assert re.search(r"left out \d trials", " ".join(launched.finish().split()))
    assert queue() == [other]


def test_a_job_that_slurm_refuses_is_an_error(launched):
    launched.start(COMMANDS["function"].replace("MORE", "hydra.launcher.partition=none"))
    assert "invalid partition" in launched.finish(2)


@pytest.mark.parametrize("error", ["ENOSYS", "ENOLCK"])
def test_a_disk_without_locks_is_named_and_a_link_to_another_disk_works(launched, error):
    folder = launched.folder
    (folder / "no_locks.c").write_text(NO_LOCKS)
    subprocess.run(f"gcc -shared -fPIC -DERROR={error} -o no_locks.so no_locks.c".split(), cwd=folder, check=True)
    line, preload = COMMANDS["function"].replace("MORE", ""), str(folder / "no_locks.so")
    assert "has no file locks" in launched.start(line, LD_PRELOAD=preload).finish(2)
    (folder / "results/trials.db").rename(folder / "trials.db")
    (folder / "results/trials.db").symlink_to(folder / "trials.db")
    launched.start(line, LD_PRELOAD=preload).check_whole()
