"""Whole commands, each in a process of its own with an empty store: time, memory, and how they grow."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import experiments
from experiments.benchmark.timing import Measurement, interleaved
from mlpcore.errors import require_extra

DEFAULT = "experiments.sweep -m lr=0.2,0.004 act=sigmoid,tanh"
STOCK = "experiments.hydra.benchmark_app -m hydra/launcher=joblib lr=0.2,0.004 act=sigmoid,tanh seed=range(10)"


def run(words: str, cold: bool = False, watch: bool = False, until: str = "") -> tuple[float, float]:
    """Seconds to its end, or `until` it prints that, and if `watch`, the peak megabytes of all its processes."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as errors:
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
        environment["PYTHONPATH"] = str(Path(experiments.__file__).parents[1])
        environment |= {"NUMBA_CACHE_DIR": folder} if cold else {}
        began, peak = time.perf_counter(), 0
        command, output = [sys.executable, "-m", *words.split()], subprocess.PIPE if until else subprocess.DEVNULL
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=output, stderr=errors, text=True)
        seen = [time.perf_counter() for line in process.stdout or () if line.startswith(until)]
        while watch and process.poll() is None:
            with contextlib.suppress(psutil.Error):
                uses = [member.memory_full_info() for member in (process, *process.children(recursive=True))]
                peak = max(peak, sum(getattr(use, "pss", use.rss) for use in uses))  # shared pages once
            time.sleep(0.05)
        if process.wait():
            errors.seek(0)
            raise SystemExit(f"Error: {words} failed:\n{errors.read().decode()}")
        return (seen[0] if until else time.perf_counter()) - began, peak / 1e6


def seconds(words: str, cold: bool = False, until: str = "") -> tuple[float, None]:
    return run(words, cold, until=until)[0], None


def sweeps(repeats: int) -> list[Measurement]:
    whole = {}
    if find_spec("hydra_plugins") and find_spec("hydra_plugins.hydra_joblib_launcher"):
        whole["stock Hydra and numpy"] = partial(seconds, STOCK)
    with tempfile.TemporaryDirectory() as kept:
        run(f"{DEFAULT} results={kept}")
        whole |= {
            "mlp-sweep": partial(seconds, DEFAULT),
            "until its findings": partial(seconds, DEFAULT, until="Limits"),
            "with report=false": partial(seconds, f"{DEFAULT} report=false"),
            "compiling": partial(seconds, DEFAULT, cold=True),
            "repeated": partial(seconds, f"{DEFAULT} results={kept}"),
        }
        rows = interleaved("the default sweep", dict(whole), repeats)
    long = "experiments.sweep hidden=100 epochs=5 seeds=80 report=false"
    workers = {"2 workers": partial(seconds, f"{long} n_jobs=2"), "1 worker": partial(seconds, f"{long} n_jobs=1")}
    rows += interleaved("a long sweep", dict(workers), repeats)
    sizes = {"the default sweep": "", "10 x the trials": "seeds=100", "10 x the epochs": "epochs=10"}
    rows += [
        Measurement("peak memory", name, run(f"{DEFAULT} {more}", watch=True)[1], "MB") for name, more in sizes.items()
    ]
    return rows


def overheads(repeats: int) -> list[Measurement]:
    idle = "experiments.sweep -m objective=experiments.benchmark.no_op_objective:nothing report=false x=range(1,%d)"
    commands = {"mlp-sweep": (idle % 2, idle % 102)}
    if find_spec("optuna"):
        commands["Optuna with SQLite"] = (
            "experiments.benchmark.no_op_objective 10",
            "experiments.benchmark.no_op_objective 1010",
        )
    return [_overhead("on this machine", "", repeats), *_per_trial("a function that does nothing", commands, repeats)]


def cluster(repeats: int) -> list[Measurement]:
    require_extra("distributed", "cluster", "This benchmark")
    from distributed import LocalCluster

    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as local:
        return [_overhead("on a Dask cluster", f"scheduler={local.scheduler_address}", repeats)]


def growth(_: int) -> list[Measurement]:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for n in (100_000, 1_000_000):
            table = _table(Path(folder), n, 50)
            rows += _both(
                "a table of 50 columns", f"{n:,} rows", f"experiments.sweep data={table} seeds=2 report=false"
            )
        table = _table(Path(folder), 100, 4)
        for n in (10, 100):
            run(f"experiments.sweep -m data={table} hidden=range(1,11) lr=range(1,{n + 1}) results={folder} name=n{n}")
            rows += _both("a report", f"{100 * n:,} trials", f"experiments.report {folder}/n{n}")
    return sorted(rows, key=lambda row: row.work)


def _both(work: str, size: str, words: str) -> list[Measurement]:
    return [
        Measurement(f"{work}, time", size, run(words)[0]),
        Measurement(f"{work}, memory", size, run(words, watch=True)[1], "MB"),
    ]


def _overhead(where: str, more: str, repeats: int) -> Measurement:
    with tempfile.TemporaryDirectory() as folder:
        sweep = f"experiments.sweep -m data={_table(Path(folder), 30, 2)} report=false {more} lr=range(1,%d)"
        return _per_trial(f"the network {where}", {"mlp-sweep": (sweep % 2, sweep % 102)}, repeats)[0]


def _per_trial(work: str, commands: dict[str, tuple[str, str]], repeats: int) -> list[Measurement]:
    """All that a trial costs when it has next to nothing to do. Each second command runs 1,000 more than its first."""
    for few, _ in commands.values():
        run(few)
    contenders = {words: partial(seconds, words) for pair in commands.values() for words in pair}
    took = {row.contender: row.value for row in interleaved(work, dict(contenders), repeats)}
    return [
        Measurement(f"overhead a trial, {work}", name, took[many] - took[few], "ms")
        for name, (few, many) in commands.items()
    ]


def _table(folder: Path, n_rows: int, n_columns: int) -> Path:
    features = np.random.default_rng(0).normal(size=(n_rows, n_columns)).round(4)
    path = folder / f"{n_rows}.csv"
    pd.DataFrame(features).add_prefix("x").assign(label=(features[:, 0] > 0).astype(int)).to_csv(path, index=False)
    return path
