"""The benchmark's baseline: the default sweep written with stock Hydra, its joblib launcher and a numpy loop.

It writes no report. `benchmark/whole_sweeps.py` runs it.
"""

from typing import Any

import hydra
import numpy as np
from hydra.core.config_store import ConfigStore

from experiments.data.images.idx import read_folder
from experiments.data.loading import MNIST

N_TRAINING_ROWS = 54_000  # the default sweep holds out a tenth of MNIST's 60,000

ConfigStore.instance().store("stock", {"lr": 0.2, "act": "sigmoid", "seed": 0})


@hydra.main(config_path=None, config_name="stock", version_base="1.3")
def job(config: Any) -> float:
    """Train a 784-20-10 network for one epoch of per-example SGD. Returns its test accuracy."""
    (x, y), (x_test, y_test) = [
        ((images > 0).reshape(len(images), -1).astype(np.float32), labels) for images, labels in read_folder(MNIST)
    ]
    rng = np.random.default_rng(config.seed)
    rate = config.lr
    sigmoid = config.act == "sigmoid"
    w1, b1, w2, b2 = (rng.uniform(-0.5, 0.5, shape).astype(np.float32) for shape in ((784, 20), 20, (20, 10), 10))

    def act(sums: Any) -> Any:
        return 1 / (1 + np.exp(-sums)) if sigmoid else np.tanh(sums)

    def slope(out: Any) -> Any:
        return out * (1 - out) if sigmoid else 1 - out * out

    targets = np.eye(10, dtype=np.float32)
    with np.errstate(over="ignore"):
        for row in rng.permutation(N_TRAINING_ROWS):
            hidden = act(x[row] @ w1 + b1)
            out = act(hidden @ w2 + b2)
            step2 = rate * (out - targets[y[row]]) * slope(out)
            step1 = (w2 @ step2) * slope(hidden)
            w2 -= np.outer(hidden, step2)
            b2 -= step2
            w1 -= np.outer(x[row], step1)
            b1 -= step1
        return float(np.mean(act(act(x_test @ w1 + b1) @ w2 + b2).argmax(axis=1) == y_test))


if __name__ == "__main__":
    job()
