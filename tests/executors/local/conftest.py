import tempfile

import joblib
import psutil
import pytest

from experiments.executors.local import pool


@pytest.fixture(autouse=True)
def temporary_folder(tmp_path_factory, monkeypatch):
    """A test's own, because every sweep on the machine clears abandoned folders from the shared one."""
    folder = tmp_path_factory.mktemp("temporary")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def workers(monkeypatch):
    """Every worker that is started."""
    started = []

    class Noted(pool.WorkerHandle):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            started.append(psutil.Process(self.process.pid))

    monkeypatch.setattr(pool, "WorkerHandle", Noted)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)
    return started
