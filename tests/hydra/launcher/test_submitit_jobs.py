import os
import subprocess
import threading

import pytest

from experiments.hydra.launcher.submitit_jobs import waiting_for_every_job


def submit(root, job_id):
    (root / str(job_id)).mkdir()
    (root / str(job_id) / f"{job_id}_submitted.pkl").touch()


def test_local_jobs_are_waited_for_after_the_launcher_gives_up(tmp_path):
    submit(tmp_path, os.getpid())  # an earlier launch's job, which never ends
    with waiting_for_every_job(f"{tmp_path}/%j", "submitit_launcher.LocalLauncher"):
        job = subprocess.Popen(["sleep", "0.3"])
        submit(tmp_path, job.pid)
        raise RuntimeError("another job died")
    assert job.poll() == 0


def test_slurm_jobs_are_waited_for_until_they_have_a_result(tmp_path, monkeypatch):
    monkeypatch.setattr("submitit.SlurmJob.watcher.is_done", lambda *_, **__: False)
    result = tmp_path / "12_1" / "12_1_0_result.pkl"
    with waiting_for_every_job(f"{tmp_path}/%j", "submitit_launcher.SlurmLauncher"):
        submit(tmp_path, "12_1")
        threading.Timer(0.2, result.touch).start()
        raise RuntimeError("another job died")
    assert result.exists()


def test_an_error_before_any_job_is_submitted_is_raised(tmp_path):
    with pytest.raises(RuntimeError), waiting_for_every_job(f"{tmp_path}/%j", "submitit_launcher.SlurmLauncher"):
        raise RuntimeError("sbatch is not installed")
