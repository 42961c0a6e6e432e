"""The time and memory of whole commands, and how they grow. Each runs in a new process, with an empty store."""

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


def run(
    arguments: str, cold: bool = False, measure_memory: bool = False, until_findings: bool = False
) -> tuple[float, float]:
    """Run a command in a temporary folder.

    Args:
        arguments: what follows `python -m`.
        cold: whether to start with an empty cache of compiled kernels.
        measure_memory: whether to measure memory.
        until_findings: whether to stop the clock at the last line but one. Only the plots and the page come after it.

    Returns:
        The seconds, and the peak megabytes of all its processes, which is 0 if memory was not measured.
    """
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as errors:
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
        environment["PYTHONPATH"] = str(Path(experiments.__file__).parents[1])
        if cold:
            environment["NUMBA_CACHE_DIR"] = folder
        command = [sys.executable, "-m", *arguments.split()]
        output = subprocess.PIPE if until_findings else subprocess.DEVNULL
        peak = 0
        began = time.perf_counter()
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=output, stderr=errors, text=True)
        printed_at = [time.perf_counter() for _ in process.stdout or ()]
        while measure_memory and process.poll() is None:
            with contextlib.suppress(psutil.Error):
                uses = [member.memory_full_info() for member in (process, *process.children(recursive=True))]
                peak = max(peak, sum(getattr(use, "pss", use.rss) for use in uses))  # PSS counts shared pages once
            time.sleep(0.05)
        if process.wait():
            errors.seek(0)
            raise SystemExit(f"Error: {arguments} failed:\n{errors.read().decode()}")
        ended = printed_at[-2] if until_findings else time.perf_counter()
        return ended - began, peak / 1e6


def seconds(arguments: str, cold: bool = False, until_findings: bool = False) -> tuple[float, None]:
    """Time a command, as a contender for `interleaved`."""
    return run(arguments, cold, until_findings=until_findings)[0], None


def sweeps(repeats: int) -> list[Measurement]:
    """The default sweep's time and memory, and what a second worker gains on a long sweep."""
    contenders = {}
    if find_spec("hydra_plugins") and find_spec("hydra_plugins.hydra_joblib_launcher"):
        contenders["stock Hydra and numpy"] = partial(seconds, STOCK)
    with tempfile.TemporaryDirectory() as kept:
        run(f"{DEFAULT} results={kept}")
        contenders |= {
            "mlp-sweep": partial(seconds, DEFAULT),
            "until its findings": partial(seconds, DEFAULT, until_findings=True),
            "with report=false": partial(seconds, f"{DEFAULT} report=false"),
            "compiling": partial(seconds, DEFAULT, cold=True),
            "repeated": partial(seconds, f"{DEFAULT} results={kept}"),
        }
        rows = interleaved("the default sweep", dict(contenders), repeats)
    long = "experiments.sweep hidden=100 epochs=5 seeds=80 report=false"
    workers = {"2 workers": partial(seconds, f"{long} n_jobs=2"), "1 worker": partial(seconds, f"{long} n_jobs=1")}
    rows += interleaved("a long sweep", dict(workers), repeats)
    sizes = {"the default sweep": "", "10 x the trials": "seeds=100", "10 x the epochs": "epochs=10"}
    rows += [
        Measurement("peak memory", name, run(f"{DEFAULT} {more}", measure_memory=True)[1], "MB")
        for name, more in sizes.items()
    ]
    return rows


def overheads(repeats: int) -> list[Measurement]:
    """The overhead of a trial on this machine, beside Optuna's if it is installed."""
    idle = "experiments.sweep -m objective=experiments.benchmark.no_op_objective:nothing report=false x=range(1,%d)"
    commands = {"mlp-sweep": (idle % 2, idle % 102)}
    if find_spec("optuna"):
        commands["Optuna with SQLite"] = (
            "experiments.benchmark.no_op_objective 10",
            "experiments.benchmark.no_op_objective 1010",
        )
    echo = "experiments.sweep -m report=false n_jobs=1 metric=score x=range(1,%d) -- echo score={x}.{seed}"
    starting = "timeit -r 1 -n %d __import__('subprocess').run(['echo'],capture_output=True)"
    programs = {"mlp-sweep": (echo % 2, echo % 102), "starting it alone": (starting % 10, starting % 1010)}
    return [
        _overhead("on this machine", "", repeats),
        *_per_trial("a function that does nothing", commands, repeats),
        *_per_trial("the command echo", programs, repeats),
    ]


def cluster(repeats: int) -> list[Measurement]:
    """The overhead of a trial on a local Dask cluster."""
    require_extra("distributed", "cluster", "This benchmark")
    from distributed import LocalCluster  # an optional extra

    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as local:
        return [_overhead("on a Dask cluster", f"scheduler={local.scheduler_address}", repeats)]


def growth(repeats: int) -> list[Measurement]:
    """How time and memory grow with the rows of a table, and with the trials in a report."""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for n in (100_000, 1_000_000):
            table = _write_random_table(Path(folder), n, 50)
            sweep = f"experiments.sweep data={table} seeds=2 report=false"
            rows += _time_and_memory("a table of 50 columns", f"{n:,} rows", sweep, repeats)
        table = _write_random_table(Path(folder), 100, 4)
        for n in (10, 100):
            run(f"experiments.sweep -m data={table} hidden=range(1,11) lr=range(1,{n + 1}) results={folder} name=n{n}")
            rows += _time_and_memory("a report", f"{100 * n:,} trials", f"experiments.report {folder}/n{n}", repeats)
    return sorted(rows, key=lambda row: row.work)


def _time_and_memory(work: str, size: str, arguments: str, repeats: int) -> list[Measurement]:
    peak = run(arguments, measure_memory=True)[1]
    times = interleaved(f"{work}, time", {size: partial(seconds, arguments)}, repeats)
    return [*times, Measurement(f"{work}, memory", size, peak, "MB")]


def _overhead(where: str, more: str, repeats: int) -> Measurement:
    with tempfile.TemporaryDirectory() as folder:
        sweep = (
            f"experiments.sweep -m data={_write_random_table(Path(folder), 30, 2)} report=false {more} lr=range(1,%d)"
        )
        return _per_trial(f"the network {where}", {"mlp-sweep": (sweep % 2, sweep % 102)}, repeats)[0]


def _per_trial(work: str, commands: dict[str, tuple[str, str]], repeats: int) -> list[Measurement]:
    """The overhead of one trial, from the difference in time between each contender's two commands.

    The second command runs 1,000 more trials than the first, so the difference in seconds is milliseconds a trial.
    """
    for few, _ in commands.values():
        run(few)
    contenders = {arguments: partial(seconds, arguments) for pair in commands.values() for arguments in pair}
    took = {row.contender: row.value for row in interleaved(work, dict(contenders), repeats)}
    return [
        Measurement(f"overhead a trial, {work}", name, took[many] - took[few], "ms")
        for name, (few, many) in commands.items()
    ]


def _write_random_table(folder: Path, n_rows: int, n_columns: int) -> Path:
    features = np.random.default_rng(0).normal(size=(n_rows, n_columns)).round(4)
    path = folder / f"{n_rows}.csv"
    pd.DataFrame(features).add_prefix("x").assign(label=(features[:, 0] > 0).astype(int)).to_csv(path, index=False)
    return path
