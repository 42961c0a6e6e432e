"""Kill sweeps at random moments, and check that nothing finished is lost. It takes minutes, so CI leaves it out.

Run it on Linux, from the project's folder: python -m tests.e2e.kills --kills 300 --seed 0
"""

import argparse
import itertools
import json
import multiprocessing
import os
import random
import re
import runpy
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import chdir, closing, suppress
from pathlib import Path

import pandas as pd
import psutil

from experiments.storage.folder_reader import read_sweep
from experiments.storage.trial_store import TrialStore
from tests.helpers import ROOT, customers, sql, stored, trials_of, wait_for

FUNCTION = """
import random, time

def train(x, seed):
    print("training", x, seed)
    for epoch in range(3):
        time.sleep(0.02)
        yield random.Random(f"{x} {seed} {epoch}").gauss(x, 1)
"""
TABLE = "data=../customers.csv label=churn hidden=4"
SWEEPS = {
    "grid": f"{TABLE} epochs=60 lr=0.01,0.1,0.3 act=sigmoid,tanh seeds=8",
    "search": f"{TABLE} epochs=60 search=tpe budget=14 lr=tag(log,interval(0.001,1)) seeds=3",
    "bayes": "objective=../function.py:train x=interval(-20.0,20.0) search=bayes compute=40",
    "seeds=auto": "objective=../function.py:train x=-3,0,0.5,1 margin=0.1 seeds=auto max_trials=70",
    "function": "objective=../function.py:train x=0,1,2,3 seeds=12",
}
VICTIMS = {
    "here": ["the sweep", "Ctrl-C", "every process", "a trial's process"],
    "on Dask": ["the sweep", "Ctrl-C", "a trial's process", "a Dask worker", "every Dask worker", "the scheduler"],
}
KILLS_A_SWEEP = 10
SAME = ("curves.csv", "summary.csv", "comparisons.csv", "importance.csv", "best.npz")
# Commands are forked from a process that has done their imports, so that the time goes to their work.
IMPORTED = """distributed hydra optuna scipy.stats tests.helpers mlpcore.compiled.engine
    experiments.hydra.task_function experiments.sweeping.after_training"""
forks = multiprocessing.get_context("forkserver")


def as_a_command(module, words, log):
    os.setsid()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for stream in (1, 2):
        os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND), stream)
    sys.argv = [module, *words.split()]
    runpy.run_module(module, run_name="__main__")


def start(module, words, log):
    Path(log).write_text("")
    (process := forks.Process(target=as_a_command, args=(module, words, log))).start()
    return process


def kill(*processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def workers_under(top):
    """The processes that train for this script's sweeps. Their last argument is their scratch folder."""
    found = psutil.process_iter(["cmdline"])
    return [one for one in found if any(word.startswith(f"{top}/tmp/") for word in one.info["cmdline"] or ())]


class Cluster:
    LOOPBACK = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"

    def __init__(self, top):
        self.top, self.scheduler, self.workers = top, None, [None, None]

    def mend(self):
        """Start whatever is dead."""
        if not (self.scheduler and self.scheduler.is_alive()):
            self.close()
            (card := self.top / "scheduler.json").unlink(missing_ok=True)
            self.scheduler = self._start(f"scheduler --port 0 --scheduler-file {card}")
            self.address = json.loads(wait_for(lambda: card.exists() and card.read_text()))["address"]
        for at, worker in enumerate(self.workers):
            if not (worker and worker.is_alive()):
                self.workers[at] = self._start(f"worker {self.address} --nthreads 1 --no-nanny", at)
                wait_for(lambda at=at: "Registered to" in (self.top / f"dask{at}.log").read_text())

    def close(self):
        for process in filter(None, [self.scheduler, *self.workers]):
            process.kill()
            process.join()

    def _start(self, words, number=""):
        with chdir(self.top):
            return start("dask", f"{words} {self.LOOPBACK}", self.top / f"dask{number}.log")


class Ordeal:
    """One sweep, in the current folder, whose name already holds another that is finished."""

    def __init__(self, words, calm, cluster, rng):
        self.words, self.calm, self.cluster, self.rng = words, calm, cluster, rng
        self.top, self.process, self.rows = calm.parent, None, set()
        shutil.copytree(ROOT / "tests/fixtures/format1/sweep", "results/a")

    def strike(self, victim, due):
        """Once `due` trials are stored, and a little later. False if there was nothing to kill by then."""
        if not (self.process and self.process.is_alive()):
            self._start()
        wait_for(lambda: stored(Path()) >= due or not self.process.is_alive())
        training = 0 < due < stored(self.calm)  # if not, it is starting up or writing its folder
        time.sleep(self.rng.uniform(0, 0.05 if training else 0.4))
        self._check_store()
        if not self.process.is_alive() or not self._kill(victim):
            return False
        if victim in ("the sweep", "Ctrl-C", "every process", "the scheduler"):
            self._ended()
            self._check_store()
            assert read_sweep(Path("results/a")).config["complete"]
        elif self.cluster:
            self.cluster.mend()
        return True

    def finish(self):
        if self.process.is_alive():
            self._ended()
        due = stored(self.calm) - len(sql("results/trials.db", "SELECT 1 FROM trials WHERE status != 'failed'"))
        self._start()
        assert re.search(f"Trained {due} trials?,", self._ended())
        assert self.process.exitcode == 0
        self._check_store()
        ours, calm = Path("results/a"), self.calm / "results/a"
        pd.testing.assert_frame_equal(trials_of(ours), trials_of(calm), check_exact=True)
        assert sorted(path.name for path in ours.rglob("*")) == sorted(path.name for path in calm.rglob("*"))
        for name in (name for name in SAME if (calm / name).exists()):
            assert (ours / name).read_bytes() == (calm / name).read_bytes(), name

    def _start(self):
        if self.cluster:
            self.cluster.mend()
        where = f"scheduler={self.cluster.address}" if self.cluster else f"n_jobs={self.rng.choice([1, 2, 2])}"
        self.process = start("experiments.sweep", f"{self.words} {where}", "log")

    def _kill(self, victim):
        if victim == "Ctrl-C":
            with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
                sweep = psutil.Process(self.process.pid)  # it is past Python's own start once it has the store open
                wait_for(lambda: any(file.path.endswith("trials.db") for file in sweep.open_files()))
                sweep.send_signal(signal.SIGINT)
                return True
            return False
        trials, dask = workers_under(self.top), self.cluster.workers if self.cluster else []
        doomed = {
            "the sweep": [self.process],
            "every process": [*trials, self.process],
            "a trial's process": self.rng.sample(trials, min(1, len(trials))),
            "a Dask worker": self.rng.sample(dask, min(1, len(dask))),
            "every Dask worker": dask,
            "the scheduler": [self.cluster and self.cluster.scheduler],
        }[victim]
        kill(*doomed)
        for process in set(doomed) & set(dask):
            process.join()
        return bool(doomed)

    def _ended(self):
        self.process.join(90)
        printed = Path("log").read_text()
        assert not self.process.is_alive(), f"It hangs:\n{printed}"
        assert printed.count("Traceback") <= printed.count("Exception ignored"), printed  # Ctrl-C in a finaliser
        return printed

    def _check_store(self):
        query = "SELECT * FROM trials WHERE status != 'failed'"
        rows = set(sql("results/trials.db", query)) if stored(Path()) else set()
        assert rows >= self.rows, "A stored trial was lost or changed."
        self.rows = rows


def kill_sweeps(top, n_kills, rng):
    customers().to_csv(top / "customers.csv", index=False)
    (top / "function.py").write_text(FUNCTION)
    cases, counts = itertools.cycle(itertools.product(SWEEPS, VICTIMS)), Counter()
    with closing(Cluster(top)) as cluster:
        while counts.total() < n_kills:
            kind, place = next(cases)
            words, calm = f"-m {SWEEPS[kind]} name=a report=false", top / kind
            if not calm.exists():
                calm.mkdir()
                with chdir(calm):
                    start("experiments.sweep", f"{words} n_jobs=1", "log").join()
                assert stored(calm) > 40, "It is too short to be killed often, or to race for several rounds."
            n_trials, struck = stored(calm), min(KILLS_A_SWEEP, n_kills - counts.total())
            with chdir(tempfile.mkdtemp(dir=top)):
                ordeal = Ordeal(words, calm, cluster if place == "on Dask" else None, rng)
                for share in sorted(rng.uniform(-0.1, 1.15) for _ in range(struck)):
                    victim = rng.choice(VICTIMS[place])
                    counts[kind, place, victim] += ordeal.strike(victim, min(round(share * n_trials), n_trials))
                ordeal.finish()
            print(f"{counts.total():4} kills: {kind} {place} ended as an undisturbed one, with {n_trials} trials")
        wait_for(lambda: not workers_under(top) and not list(top.glob("tmp/mlp-sweep-*")))
    return pd.Series(counts).unstack(fill_value=0).T


def kill_migrations(top, n_kills, rng):
    """How many kills came while a migration was being written."""
    released, midway = ROOT / "tests/fixtures/format1/trials.db", 0
    queries = ("SELECT key, settings, status, error, history FROM trials", "SELECT * FROM winners")
    for _ in range(n_kills):
        path = Path(shutil.copy(released, tempfile.mkdtemp(dir=top)))
        before, journal = [sql(path, query) for query in queries], Path(f"{path}-journal")
        (process := forks.Process(target=TrialStore, args=(path.parent,))).start()
        while not journal.exists() and process.is_alive():
            pass
        time.sleep(rng.uniform(0, 0.002))
        process.kill()
        process.join()
        midway += journal.exists()
        TrialStore(path.parent).close()
        assert [sql(path, query) for query in queries] == before
        assert sql(path, "SELECT checksum FROM trials")
    return midway


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    top, rng = Path(tempfile.mkdtemp(prefix="kills-")), random.Random(arguments.seed)
    print(f"Working in {top}, which stays if a check fails.")
    (top / "tmp").mkdir()
    os.environ |= {"TMPDIR": str(top / "tmp"), "PYTHONPATH": str(ROOT), "OPENBLAS_NUM_THREADS": "1"}
    forks.set_forkserver_preload(IMPORTED.split())
    shared_memory = set(Path("/dev/shm").iterdir())
    try:
        print(kill_sweeps(top, arguments.kills, rng).to_string())
        n = max(1, arguments.kills // 5)
        print(f"{n} stores migrated whole after a kill; {kill_migrations(top, n, rng)} kills came midway.")
    finally:
        kill(*forks.active_children())
    print(f"New entries in /dev/shm, from any program: {len(set(Path('/dev/shm').iterdir()) - shared_memory)}")
    shutil.rmtree(top)


if __name__ == "__main__":
    main()
