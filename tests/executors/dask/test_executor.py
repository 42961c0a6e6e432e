"""A real scheduler and real workers, on loopback. Those that need not be killed live in this process."""

import logging
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import psutil
import pytest
from distributed import LocalCluster
from distributed.comm import CommClosedError

from experiments import run_sweep
from experiments.executors.dask import connection, worker_side
from mlpcore.errors import InputError
from tests.helpers import environment, gone, start, stored, trials_of, wait_for


@pytest.fixture
def cluster(monkeypatch):
    monkeypatch.setattr(connection, "RECOUNT_SECONDS", 0.05)
    monkeypatch.setattr(worker_side, "POLL_SECONDS", 0.05)
    settings = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None, "silence_logs": 100}
    yield (running := LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **settings))
    if running.scheduler.status.name == "closed":
        running.scheduler_comm.timeout = 0.1  # it would look for it for half a minute
    running.close()


@pytest.fixture
def join(cluster, tmp_path):
    """Starts a worker in a process and a folder of its own, after some code."""
    processes = []

    def begin(first="pass"):
        (home := tmp_path / f"node{len(processes)}").mkdir()
        words = f"{cluster.scheduler_address} --host 127.0.0.1 --nthreads 1 --no-nanny --no-dashboard".split()
        code = f"{first}; from distributed.cli.dask_worker import main; main({words})"
        processes.append(subprocess.Popen([sys.executable, "-c", code], cwd=home, env=environment(TMPDIR=str(home))))
        return processes[-1]

    yield begin
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def under_way(cluster, gate, tmp_path):
    """Starts a sweep of the gated function in a thread, and gives its future."""
    keys = {"objective": gate.objective, "results": tmp_path / "results", "report": False}
    with ThreadPoolExecutor() as threads:
        yield lambda grid, **more: threads.submit(run_sweep, grid, scheduler=cluster.scheduler_address, **keys | more)
        gate.open()


def test_a_cluster_gives_the_local_results_and_retrains_a_stored_winner(cluster, sweep, tmp_path):
    there = sweep({"lr": [0.2, 1e-6]}, scheduler=cluster.scheduler_address)
    here = sweep({"lr": [0.2, 1e-6]}, results=tmp_path / "local")
    pd.testing.assert_frame_equal(trials_of(there.folder), trials_of(here.folder))
    assert sweep(lr=1e-6, scheduler=cluster.scheduler_address).best.network.spec.lr == 1e-6


def test_a_late_worker_gets_work_and_a_sweep_outlives_the_loss_of_all(cluster, join, under_way, gate, capsys):
    future = under_way({"x": [9]}, seeds=12)
    wait_for(gate.waiting)
    late = join()
    wait_for(lambda: len(gate.waiting()) == 2)
    children = psutil.Process(late.pid).children()
    late.kill()
    cluster.scale(0)
    wait_for(lambda: gone(children) and "lost every worker" in capsys.readouterr().err)
    gate.open()
    cluster.scale(1)
    assert future.result(90).trials["score"].tolist() == [9 + seed / 100 for seed in range(12)]


def test_a_late_worker_of_another_release_trains_nothing(join, under_way, gate):
    future = under_way({"x": [9]}, seeds=12)
    wait_for(gate.waiting)
    join("import mlpcore; mlpcore.NUMERICS = 0")
    with pytest.raises(InputError, match=r"has version \S+ \(numerics 0\)"):
        future.result(90)
    with pytest.raises(InputError, match=r"\(numerics 0\)"):
        under_way({"x": [1]}).result(90)
    assert len(list(gate.folder.glob("*.pid"))) == 1


def test_a_trial_that_kills_its_process_fails_alone_and_a_dead_scheduler_is_named(cluster, under_way, gate, tmp_path):
    trials = under_way({"x": [1, -1]}, seeds=1).result(90).trials
    assert trials["status"].tolist() == ["ok", "failed"]
    assert "exit status 3" in trials["evidence"][1]
    future = under_way({"x": [2, 9]}, seeds=1)
    wait_for(lambda: stored(tmp_path) == 3)
    cluster.sync(cluster.scheduler.close)
    with pytest.raises(InputError, match="Lost the scheduler"):
        future.result(90)


def test_a_killed_client_leaves_nothing_running(cluster, gate, tmp_path):
    client = start(
        "sweep", f"objective={gate.objective}", "x=9", f"scheduler={cluster.scheduler_address}", cwd=tmp_path
    )
    trials = wait_for(gate.waiting)
    (scratch,) = [
        pool.scratch.path for (worker, _), pool in worker_side._pools.items() if worker == cluster.workers[0].address
    ]
    client.kill()
    wait_for(lambda: gone(trials) and not scratch.exists())


def test_no_workers_at_the_start_or_for_too_long(cluster, under_way, gate, monkeypatch):
    monkeypatch.setattr(connection, "OUTAGE_SECONDS", 2)
    future = under_way({"x": [9]})
    wait_for(gate.waiting)
    cluster.scale(0)
    with pytest.raises(InputError, match="has had no workers for 2 seconds"):
        future.result(90)
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 2)
    with pytest.raises(InputError, match="has no workers"):
        under_way({"x": [1]}).result(90)


def test_a_scheduler_that_is_not_there(sweep, monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.5)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="Cannot reach"):
            sweep(scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")


def test_dask_logs_no_traceback_for_a_lost_connection_but_does_for_anything_else(cluster, sweep):
    sweep(scheduler=cluster.scheduler_address, seeds=1)

    def is_logged(error):
        record = logging.makeLogRecord({"exc_info": (type(error), error, None)})
        return bool(logging.getLogger("distributed.batched").filter(record))

    assert not is_logged(CommClosedError())
    assert is_logged(ValueError())


def test_a_search_prunes_the_same_runs_on_a_cluster(cluster, tmp_path):
    def train(x, seed):
        for step in range(1, 5):
            yield x * step + seed % 3 / 100

    keys = {"objective": train, "search": "random", "prune": True, "budget": 12, "seeds": 1, "report": False}
    there = run_sweep({"x": "interval(0.0,1.0)"}, scheduler=cluster.scheduler_address, results=tmp_path / "a", **keys)
    here = run_sweep({"x": "interval(0.0,1.0)"}, n_jobs=1, results=tmp_path / "b", **keys)
    assert "pruned" in set(there.trials["status"])
    pd.testing.assert_frame_equal(trials_of(there.folder), trials_of(here.folder))


def test_max_time_ends_a_clusters_trials(under_way, gate):
    with pytest.raises(InputError, match="No trial finished within max_time"):
        under_way({"x": [9]}, seeds=2, max_time=1).result()
