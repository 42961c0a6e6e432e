"""A real scheduler and real workers, on loopback."""

import json
import socket
import subprocess
import sys

import pandas as pd
import pytest
from distributed import Client

from experiments.running import cluster
from mlpcore.errors import InputError
from tests.helpers import environment, finish, start, trials_of, wait_for
from tests.running.test_faults import stored


@pytest.fixture
def dask(tmp_path):
    """Starts `dask ...` in a folder of its own, and stops it after the test."""
    processes = []

    def begin(*words):
        (home := tmp_path / f"node{len(processes)}").mkdir()
        command = [
            sys.executable,
            "-m",
            "dask",
            *words,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        processes.append(subprocess.Popen(command, cwd=home, env=environment(), stderr=subprocess.DEVNULL))
        return processes[-1]

    yield begin
    for process in processes:
        process.kill()
        process.wait()


def test_a_cluster_gives_the_local_results_and_explains_what_is_wrong_with_it(
    dask, sweep, table, tmp_path, monkeypatch
):
    dask("scheduler", "--port", "0", "--scheduler-file", str(card := tmp_path / "scheduler.json"))
    address = json.loads(wait_for(lambda: card.exists() and card.read_text()))["address"]
    monkeypatch.setattr(cluster, "PATIENCE", 1)
    with pytest.raises(InputError, match="has no workers"):
        sweep(scheduler=address)

    workers = [dask("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=90)
        words = ["-m", "data=customers.csv", "lr=0.1,0.2", "epochs=300", "seeds=15", "name=a", "report=false"]
        process = start("sweep", *words, f"scheduler={address}", cwd=tmp_path)
        wait_for(lambda: stored(tmp_path) >= 4 or process.poll() is not None)
        workers[0].kill()
        assert stored(tmp_path) < 30
        finish(process)
        monkeypatch.chdir(tmp_path)
        local = sweep({"lr": [0.1, 0.2]}, data="customers.csv", epochs=300, seeds=15, results="local")
        pd.testing.assert_frame_equal(trials_of(tmp_path / "results/a"), trials_of(local.folder))

        assert set(sweep(scheduler=address, lr=0.5).trials["status"]) == {"ok"}  # on the one worker that is left
        client.run(exec, "import mlpcore; mlpcore.__version__ = '0.1'")
        with pytest.raises(InputError, match=r"has version 0\.1"):
            sweep(scheduler=address, lr=0.9)


def test_a_scheduler_that_is_not_there(sweep, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE", 0.5)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="Cannot reach"):
            sweep(scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
