import joblib
import psutil
import pytest

from experiments.executors.local import pool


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
