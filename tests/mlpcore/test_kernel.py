import errno
import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait

import numba
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from mlpcore.compiled.cache import compiled
from mlpcore.dataset import prepare
from mlpcore.errors import InputError
from mlpcore.spec import ACTIVATIONS, INITS, LOSSES, OPTIMIZERS, Spec
from mlpcore.training import train
from tests.helpers import ROOT, environment

CHOICES = {
    "act": ACTIVATIONS,
    "out_act": ("auto", *ACTIVATIONS, "softmax", "quarter"),
    "leak": (0.25, 0.01),
    "hidden": ((), (1,), (16,), (37,), (130,), (20, 9), (5, 70, 3)),
    "init": INITS,
    "loss": LOSSES,
    "target": ("onehot", "onehot", "scalar"),
    "batch": (1, 3, 8, 16, 1000),  # 45 training rows leave a ragged last batch
    "shuffle": (True, False),
    "optimizer": OPTIMIZERS,
    "weight_decay": (0, 0.3),
    "schedule": ("constant", "linear", "cosine", "step"),
    "dropout": (0, 0.4),
    "augment": ("none", "affine", "elastic"),
    "tanh_grad": ("exact", "twice"),
    "update": ("together", "output_first"),
    "patience": (None, 1),
    "class_weight": ("none", "balanced"),
    "gain_rate": (0, 5),
    "min_rows": (1, 100),
    "keep_best": (False, True),
}


def both_engines(keys, density, dtype):
    rng = np.random.default_rng(0)
    raw = rng.random((60, 36)) * (rng.random((60, 36)) < density)
    data = prepare(raw, np.arange(60) % 7 % 4, n_classes=4, n_test=10, val=0.1, dtype=dtype, image_shape=(6, 6))
    common = {"lr": 0.003, "init_scale": 0.1, "epochs": 2, "dtype": dtype} | keys
    return [train(Spec(**common, engine=engine), data, seed=3) for engine in ("compiled", "numpy")]


def has_blown_up(history):
    """Whether such a run goes on to overflow depends on rounding."""
    return history.diverged or history.scores["train_loss"] > 1e4


@settings(max_examples=400)
@given(
    st.fixed_dictionaries({name: st.sampled_from(values) for name, values in CHOICES.items()}),
    st.sampled_from([0.15, 1]),
)
def test_the_kernel_agrees_with_the_reference(keys, density):
    try:
        Spec(**keys)
    except InputError:
        assume(False)
    (fast, fast_history), (plain, plain_history) = both_engines(keys, density, "float64")
    assert has_blown_up(fast_history) == has_blown_up(plain_history)
    assume(not has_blown_up(plain_history))
    for ours, reference in zip(fast.layers, plain.layers, strict=True):
        np.testing.assert_allclose(ours, reference, rtol=1e-6, atol=1e-8)
    assert fast_history.curve["train_loss"] == pytest.approx(plain_history.curve["train_loss"], rel=1e-6)
    assert fast_history.scores["test_loss"] == pytest.approx(plain_history.scores["test_loss"], rel=1e-6)


@pytest.mark.parametrize("keys", [{}, {"act": "tanh"}, {"loss": "cross_entropy", "batch": 16, "optimizer": "momentum"}])
def test_single_precision_agrees_to_its_own_rounding(keys):
    (fast, fast_history), (plain, plain_history) = both_engines(keys | {"lr": 0.1}, 0.15, "float32")
    np.testing.assert_allclose(fast.layers[0], plain.layers[0], atol=2e-6)
    assert fast_history.scores == pytest.approx(plain_history.scores, rel=1e-5)


def assert_engines_agree(raw, inputs="raw", **keys):
    data = prepare(raw, np.arange(len(raw)) % 3, n_classes=3, inputs=inputs, dtype="float64")
    common = {"lr": 0.01, "init_scale": 0.05, "dtype": "float64"} | keys
    fast, plain = (train(Spec(**common, engine=engine), data, seed=0)[0] for engine in ("compiled", "numpy"))
    for ours, reference in zip(fast.layers, plain.layers, strict=True):
        np.testing.assert_allclose(ours, reference, rtol=1e-6, atol=1e-9)
    return data.splits["train"].inputs


@pytest.mark.parametrize("batch", [1, 9])
def test_every_width_of_tile_agrees_with_the_reference(batch):
    raw = np.random.default_rng(0).normal(size=(20, 5))
    for nodes in range(5, 250, 8):
        assert_engines_agree(raw, hidden=(nodes,), batch=batch)


def test_a_batch_and_a_layer_that_overflow_the_panel_agree_with_the_reference():
    assert_engines_agree(np.random.default_rng(0).normal(size=(700, 530)), hidden=(270, 20), batch=300)


@pytest.mark.parametrize(
    ("density", "inputs", "keys"),
    [
        (0.2, "raw", {"batch": 67, "optimizer": "adam"}),  # sparse rows, which are expanded
        (0.2, "binary", {"batch": 200}),
        (0.5, "raw", {"batch": 9, "dropout": 0.3}),  # dense rows with many zeros
        (1, "raw", {"batch": 130, "update": "output_first"}),
    ],
)
def test_products_that_skip_zeros_agree_with_the_reference(density, inputs, keys):
    rng = np.random.default_rng(0)
    raw = rng.random((300, 139)) * (rng.random((300, 139)) < density)
    assert_engines_agree(raw, inputs, hidden=(133, 250, 129), act="relu", init="he", **keys)


def test_every_width_of_tile_that_skips_zeros_agrees_with_the_reference():
    raw = np.random.default_rng(0).normal(size=(40, 9)).clip(0)
    for nodes in range(125, 250, 8):
        data = prepare(raw, np.arange(40) % 3, n_classes=3)
        specs = (Spec(hidden=nodes, batch=16, engine=engine) for engine in ("compiled", "numpy"))
        fast, plain = (train(spec, data, seed=0)[0] for spec in specs)
        np.testing.assert_allclose(fast.layers[0], plain.layers[0], atol=2e-6)


def test_more_features_than_two_bytes_count_agree_with_the_reference():
    assert_engines_agree(np.random.default_rng(0).normal(size=(4, 2**16 + 5)) / 100, hidden=(3,))


@pytest.mark.parametrize("keys", [{}, {"hidden": (50,)}, {"batch": 16, "optimizer": "adam"}])
def test_binary_rows_keep_no_values_and_agree_with_the_reference(keys):
    raw = np.random.default_rng(0).random((40, 50)) < 0.1
    raw[3] = False
    rows = assert_engines_agree(7 * raw, "binary", **keys)
    sent = pickle.loads(pickle.dumps(rows))
    assert sent.values.strides == (0,)
    np.testing.assert_array_equal(sent[np.arange(40)], raw)


def test_a_generic_processor_and_an_install_that_cannot_be_written_to(tmp_path):
    package = shutil.copytree(ROOT / "mlpcore", tmp_path / "mlpcore", ignore=shutil.ignore_patterns("__pycache__"))
    (package / "compiled" / "__pycache__").write_text("a file in the cache folder's place stops even root")
    script = "from tests.mlpcore.test_kernel import *; test_single_precision_agrees_to_its_own_rounding({'batch': 16})"
    env = environment(NUMBA_CPU_NAME="generic", XDG_CACHE_HOME=str(tmp_path / "cache"), HOME=str(tmp_path))
    env.pop("NUMBA_CACHE_DIR", None)
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=env, check=True)
    assert list(tmp_path.rglob("*run_float32*.nbc"))


def test_the_kernel_leaves_underflow_as_it_found_it():
    both_engines({}, 0.15, "float32")
    assert np.float32(1e-38) / np.float32(100) > 0


@pytest.fixture
def cached_function(tmp_path, monkeypatch):
    """Runs a small compiled function as a new process would, and gives how often it was loaded from the cache."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def loads():
        function = compiled.__wrapped__(_doubled, "test")
        assert function(21) == 42
        return sum(function.stats.cache_hits.values())

    return loads


def _doubled(number):
    return 2 * number


@pytest.mark.parametrize("kept", [0, 0.5])
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_truncated_cache_is_named_and_rebuilt(cached_function, tmp_path, caplog, suffix, kept):
    cached_function()
    (file,) = tmp_path.rglob(f"*.{suffix}")
    os.truncate(file, int(kept * file.stat().st_size))
    assert [cached_function(), cached_function()] == [0, 1]
    assert caplog.text.count(str(tmp_path)) == 1


def test_a_full_disk_costs_only_the_cache(cached_function, monkeypatch, caplog):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as disk:
        disk.setattr(os, "replace", full)
        assert cached_function() == 0
    assert "No space left" in caplog.text
    assert [cached_function(), cached_function()] == [0, 1]


@pytest.mark.skipif(sys.platform == "win32", reason="there, each process compiles for itself")
def test_a_process_waits_for_another_that_is_compiling_but_not_to_load(cached_function, tmp_path):
    import fcntl

    compiled.__wrapped__(_doubled, "test")  # this makes the folder
    lock = os.open(next(tmp_path.iterdir()), os.O_RDONLY)
    with ThreadPoolExecutor() as threads:
        fcntl.flock(lock, fcntl.LOCK_EX)
        loads = threads.submit(cached_function)
        waited = wait([loads], timeout=1).not_done
        fcntl.flock(lock, fcntl.LOCK_UN)
    assert waited
    assert loads.result() == 0
    fcntl.flock(lock, fcntl.LOCK_EX)
    assert cached_function() == 1
    os.close(lock)
