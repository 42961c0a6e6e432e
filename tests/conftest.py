import gc
import signal
import time
from functools import cache, partial

import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

from experiments import run_sweep
from experiments.core.process_tuning import collect_garbage_less_often
from experiments.data.loading import load
from experiments.executors.local import kept_pools
from mlpcore.dataset import prepare
from tests.gated_objective import Gate
from tests.helpers import STARTED, customers, write_idx_folder

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
collect_garbage_less_often()
threadpool_limits(1)  # the tests already run on every core
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it, and so would its children


@pytest.fixture(autouse=True)
def no_command_is_left_running():
    yield
    while STARTED:
        with STARTED.pop() as process:
            process.kill()


@pytest.fixture(autouse=True)
def no_worker_waits_for_another_sweep(request, monkeypatch):
    """Each test has its own environment, which no earlier test's worker would suit."""
    if "workers" not in request.fixturenames:
        monkeypatch.setattr(kept_pools, "keep", lambda _: False)
    yield
    kept_pools.stop_all_kept()


@pytest.fixture(scope="session")
def mnist():
    return load("mnist")


@pytest.fixture(scope="session")
def prepared(mnist):
    @cache
    def dataset(inputs="binary", val=0.1, dtype="float32"):
        shape = {"n_classes": 10, "n_test": mnist.n_test, "image_shape": (28, 28)}
        return prepare(mnist.raw, mnist.labels, val=val, inputs=inputs, dtype=dtype, **shape)

    return dataset


@pytest.fixture(scope="session")
def digits(mnist, tmp_path_factory):
    """A small IDX folder of real digits."""
    images, labels = mnist.raw.reshape(-1, 28, 28), mnist.labels.astype("u1")
    return write_idx_folder(
        tmp_path_factory.mktemp("digits"), (images[:1000], labels[:1000]), (images[-200:], labels[-200:])
    )


@pytest.fixture
def table(tmp_path):
    customers().rename(columns={"churn": "label"}).to_csv(tmp_path / "customers.csv", index=False)
    return tmp_path / "customers.csv"


@pytest.fixture
def sweep(tmp_path, table):
    """`run_sweep`, small and in this process."""
    return partial(run_sweep, data=table, results=tmp_path / "results", n_jobs=1, report=False, seeds=3)


@pytest.fixture
def read(tmp_path):
    def read(content, label="churn", name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load(str(tmp_path / name), label, **options)

    return read


@pytest.fixture
def gate(tmp_path):
    yield (gate := Gate(tmp_path / "gate"))
    gate.open()


@pytest.fixture
def late(tmp_path, monkeypatch):
    """A file. While it exists, this process's clock is 9,800 seconds ahead."""
    file, real = tmp_path / "late", time.time
    monkeypatch.setattr(time, "time", lambda: real() + 9800 * file.exists())
    return file


def pytest_collection_finish():
    gc.freeze()  # every library is loaded by now, and need not be scanned again


def pytest_make_parametrize_id(val, argname):
    """Packed bytes hold the time, and workers that name a test differently refuse to run."""
    return argname if isinstance(val, bytes) else None
