"""Things going wrong, in real processes."""

import os
import signal
import sys
import tempfile

import pandas as pd
import psutil
import pytest

from experiments import run_sweep
from tests.helpers import environment, finish, gone, run, sql, start, stored, trials_of, wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and limits")
SABOTAGE = """
import os, mlpcore.training

def train(spec, data, seed, *rest, real=mlpcore.training.train):
    if spec.lr == 0.13 and seed == 1:
        os.kill(os.getpid(), 9)
    if spec.lr == 0.17 and seed == 0:
        raise RuntimeError("out of luck")
    return real(spec, data, seed, *rest)

mlpcore.training.train = train
"""


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_a_long_trial_and_keeps_the_finished_ones(table, tmp_path, n_jobs):
    words = ["-m", f"data={table}", "epochs=1,100000000", "seeds=3", "name=a", f"n_jobs={n_jobs}"]
    process = start("sweep", *words, cwd=tmp_path, start_new_session=True)
    wait_for(lambda: stored(tmp_path) == 3)
    workers = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, signal.SIGINT)
    assert "run the same command again" in finish(process, 130)
    assert trials_of(tmp_path / "results/a")["epochs"].tolist() == [1, 1, 1]
    assert pd.read_csv(tmp_path / "results/a/summary.csv")["n"].tolist() == [3]
    wait_for(lambda: gone(workers))


@pytest.mark.parametrize("workers_too", [False, True])
def test_after_kill_9_the_sweep_resumes_and_nothing_is_left(gate, tmp_path, monkeypatch, workers_too):
    (scratch := tmp_path / "scratch").mkdir()
    words = [f"objective={gate.objective}", "x=1,9", "seeds=3", "n_jobs=2"]
    process = start("sweep", *words, cwd=tmp_path, env=environment(TMPDIR=str(scratch)))
    wait_for(lambda: stored(tmp_path) == 3 and len(gate.waiting()) == 2)
    workers, before = gate.waiting(), sql(tmp_path / "results/trials.db", "SELECT * FROM trials")
    process.send_signal(signal.SIGSTOP)
    for victim in [*workers * workers_too, process]:
        victim.kill()
    wait_for(lambda: gone(workers) and process.poll())
    assert any(scratch.iterdir()) == workers_too
    gate.open()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    resumed = run_sweep({"x": [1, 9]}, objective=gate.objective, seeds=3, results=tmp_path / "results", report=False)
    assert resumed.trials["score"].tolist() == [1, 1.01, 1.02, 9, 9.01, 9.02]
    assert not any(scratch.iterdir())
    assert sql(tmp_path / "results/trials.db", "SELECT * FROM trials")[:3] == before


def test_a_trial_that_kills_its_worker_or_raises_fails_alone_and_is_tried_again(sweep, table, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(SABOTAGE)
    words = ["-m", f"data={table}", "lr=0.1,0.13,0.17", "seeds=3", "name=a", "n_jobs=2", "report=false"]
    assert "2 trials failed" in run("sweep", *words, cwd=tmp_path, env=environment(first_on_path=tmp_path), status=1)
    trials = trials_of(tmp_path / "results/a")
    failed = trials.query("status == 'failed'")
    assert failed[["lr", "seed"]].to_numpy().tolist() == [[0.13, 1], [0.17, 0]]
    assert len(trials) == 9
    assert "SIGKILL" in failed["evidence"].iloc[0]
    assert failed["evidence"].iloc[1] == "RuntimeError: out of luck"
    assert set(sweep({"lr": [0.1, 0.13, 0.17]}).trials["status"]) == {"ok"}


def test_two_sweeps_at_once_both_finish_whole(table, tmp_path):
    words = ["-m", f"data={table}", "seeds=60", "n_jobs=1", "report=false"]
    for process in [start("sweep", *words, rates, cwd=tmp_path) for rates in ("lr=0.1,0.2", "lr=0.2,0.3")]:
        finish(process)
    folders = [path for path in (tmp_path / "results").iterdir() if path.is_dir()]
    assert sorted(sorted(set(trials_of(folder)["lr"])) for folder in folders) == [[0.1, 0.2], [0.2, 0.3]]
    assert [len(trials_of(folder)) for folder in folders] == [120, 120]
    assert stored(tmp_path) == 180


def test_a_full_disk_and_a_read_only_folder_leave_the_store_whole(sweep, table, tmp_path):
    sweep(seeds=10)
    store, words = tmp_path / "results/trials.db", [f"data={table}", "seeds=200", "n_jobs=1"]
    size, resource = store.stat().st_size, pytest.importorskip("resource")

    def no_more_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    full = run(
        "sweep", *words, cwd=tmp_path, status=2, preexec_fn=no_more_room, env=environment(PYTHONDONTWRITEBYTECODE="1")
    )
    assert "the disk is full" in full
    assert 10 <= stored(tmp_path) < 200
    before = store.read_bytes()
    store.parent.chmod(0o555)
    like_a_user = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    assert "read-only" in run("sweep", *words, cwd=tmp_path, status=2, prefix=like_a_user)
    assert store.read_bytes() == before
    store.parent.chmod(0o755)
    assert len(sweep(seeds=12).trials) == 12


def test_a_reader_that_leaves_early_costs_nothing(table, tmp_path):
    process = start(
        "sweep", f"data={table}", "seeds=2", "n_jobs=1", "engine=numpy", "report=false", "name=a", cwd=tmp_path
    )
    process.stdout.close()
    process.stderr.close()
    assert process.wait(60) == 0
    assert (tmp_path / "results/a/findings.md").exists()
