"""The time of one epoch on MNIST, on one thread, for our network and for the other libraries that are installed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from experiments.benchmark import rival_trainers, yardstick
from experiments.benchmark.multiply_add_peak import seconds_at_peak
from experiments.benchmark.timing import Contender, Measurement, interleaved
from experiments.data.loading import load
from mlpcore.arrays import Array
from mlpcore.dataset import Dataset, prepare
from mlpcore.initializers import starting_layers
from mlpcore.network import Network
from mlpcore.spec import Spec
from mlpcore.training import train

PEERS = {  # name: module, factory, whether it is timed in batches too
    "numpy loop": ("numpy", rival_trainers.numpy_loop, False),
    "JAX": ("jax", rival_trainers.jax_scan, False),
    "scikit-learn": ("sklearn", rival_trainers.scikit_learn, True),
    "PyTorch": ("torch", rival_trainers.pytorch, True),
}
SGD = Spec(loss="cross_entropy", init="glorot", lr=0.05, shuffle=False, inputs="unit")
ADAM = replace(SGD, act="relu", optimizer="adam", lr=0.001, batch=128)
TABULAR = "Adam, the shape of recipe=tabular"  # on every fourth pixel: about as many inputs as 12 columns make
WORKS = {
    **{f"SGD per example, {n} nodes": replace(SGD, hidden=(n,)) for n in (20, 100, 300)},
    **{f"Adam, batch 128, {n} nodes": replace(ADAM, hidden=(n,)) for n in (20, 100, 300)},
    "Adam, dense inputs, 100 nodes": replace(ADAM, hidden=(100,), inputs="standard"),
    "Adam, two layers of 512": replace(ADAM, hidden=(512, 512)),
    TABULAR: replace(ADAM, hidden=(64, 64), batch=64, inputs="standard"),
}
WARM_UP_ROWS = 256


def measure(n_rows: int, repeats: int, c_source: Path | None = None) -> list[Measurement]:
    """Time an epoch of `n_rows` training rows for each of `WORKS`, `repeats` times. See also `yardstick`."""
    source = load("mnist")
    rows = []
    chosen = np.r_[:n_rows, -source.n_test : 0]  # the first training rows, and all the test rows
    pixels, labels = source.raw[chosen], source.labels[chosen]
    with _one_core():
        if c_source:
            rows += yardstick.measure(c_source, repeats)
        for work, spec in WORKS.items():
            raw = pixels[:, ::4] if work == TABULAR else pixels
            data = prepare(
                raw,
                labels,
                n_classes=10,
                n_test=source.n_test,
                inputs=spec.inputs,
                image_shape=(28, raw.shape[1] // 28),
            )
            x, y = data.scaling.apply(raw, "float32"), labels
            start = starting_layers(spec, spec.sizes(raw.shape[1], 10), 0, np.random.default_rng(0).spawn(1)[0])
            contenders: dict[str, Contender] = {"mlp-sweep": partial(_ours, spec, data)}
            if spec.batch == 1:
                contenders["mlp-sweep, shuffled"] = partial(_ours, replace(spec, shuffle=True), data)
            contenders["mlp-sweep"]()  # compiles the kernel before it is timed
            for name, (module, factory, batched) in PEERS.items():
                if find_spec(module) and (batched or spec.batch == 1):
                    factory(spec, start, x[:WARM_UP_ROWS], y[:WARM_UP_ROWS])()
                    epoch = factory(spec, start, x[:n_rows], y[:n_rows])
                    contenders[name] = partial(_scored, epoch, spec, x[n_rows:], y[n_rows:])
            if spec.batch > 1:
                sizes = spec.sizes(raw.shape[1], 10)
                contenders["the multiply-add peak"] = partial(seconds_at_peak, sizes, x[:n_rows])
            with threadpool_limits(1):
                rows += interleaved(work, contenders, repeats)
    return rows


def _ours(spec: Spec, data: Dataset) -> tuple[float, float]:
    history = train(spec, data, seed=0)[1]
    return history.seconds, history.scores["test_acc"]


def _scored(epoch: rival_trainers.Epoch, spec: Spec, x: Array, y: Array) -> tuple[float, float]:
    seconds, layers = epoch()
    return seconds, float(np.mean(Network(spec, 10, layers).forward(x)[-1].outputs.argmax(axis=1) == y))


@contextmanager
def _one_core() -> Iterator[None]:
    """Pin this process to one core, since JAX sizes its thread pool by the cores that it may use."""
    os.environ.setdefault("XLA_FLAGS", "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1")
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
