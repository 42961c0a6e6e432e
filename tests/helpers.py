import gzip
import os
import sqlite3
import struct
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

ROOT = Path(__file__).parents[1]
STARTED = []  # by the current test, which must leave none running
needs_unix = pytest.mark.skipif(sys.platform == "win32", reason="uses signals, files or programs that Windows lacks")


def environment(**more):
    paths = [str(more.pop("first_on_path"))] if "first_on_path" in more else []
    paths += [str(ROOT), str(ROOT / "experiments/hydra/plugins"), str(ROOT / "experiments/cli/script")]
    return os.environ | {"PYTHONPATH": os.pathsep.join(paths), "PYTHONUTF8": "1"} | more


def start(module, *arguments, cwd, env=None, prefix=(), **options):
    command = [*prefix, sys.executable, "-m", f"experiments.{module}", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    STARTED.append(subprocess.Popen(command, cwd=cwd, env=env or environment(), **pipes, **options))
    return STARTED[-1]


def finish(process, status=0):
    """The standard output of a success; the standard error of anything else."""
    out, errors = process.communicate(timeout=240)
    assert process.returncode == status, errors
    assert "Traceback" not in errors
    assert "Warning:" not in errors
    return errors if status else out


def run(module, *arguments, status=0, **options):
    return finish(start(module, *arguments, **options), status)


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return value


def gone(processes):
    try:
        return not any(process.is_running() and process.status() != psutil.STATUS_ZOMBIE for process in processes)
    except psutil.NoSuchProcess:  # one went just now
        return gone(processes)


def sql(path, statement):
    with closing(sqlite3.connect(path, timeout=30)) as db, db:
        return db.execute(statement).fetchall()


def stored(folder):
    """How many trials the store under `folder` has."""
    path = folder / "results/trials.db"
    is_made = path.exists() and sql(path, "SELECT 1 FROM sqlite_master")
    return sql(path, "SELECT count(*) FROM trials")[0][0] if is_made else 0


@contextmanager
def room_for(n_bytes):
    """As on a disk that is nearly full, no file can grow past this."""
    resource = pytest.importorskip("resource")  # Windows has none
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def trials_of(folder):
    return pd.read_csv(Path(folder) / "trials.csv").drop(columns="seconds")


def idx_bytes(array, code=0x08):
    header = struct.pack(f">2xBB{array.ndim}I", code, array.ndim, *array.shape)
    return header + array.astype(array.dtype.newbyteorder(">")).tobytes()


def write_idx_folder(folder, train, test):
    folder.mkdir(parents=True, exist_ok=True)
    for split, (images, labels) in (("train", train), ("t10k", test)):
        (folder / f"{split}-images-idx3-ubyte.gz").write_bytes(gzip.compress(idx_bytes(images), 1))
        (folder / f"{split}-labels-idx1-ubyte.gz").write_bytes(gzip.compress(idx_bytes(labels), 1))
    return folder


def customers(n=240):
    """Young customers on the basic plan leave."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.integers(18, 80, n), "spend": rng.gamma(4, 12, n).round(2)})
    table["plan"] = rng.choice(["basic", "café", "gold"], n)
    return table.assign(churn=np.where(table["age"] - 25 * (table["plan"] == "basic") < 35, "yes", "no"))
