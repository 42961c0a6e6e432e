"""An ordinary Hydra app, which knows nothing of mlp-sweep. It fits a line to noise by SGD, and returns its loss.

python examples/hydra_app/train.py -m hydra/sweeper=mlp_sweep optim.lr=0.003,0.02,0.1
"""

import hydra
import numpy as np


@hydra.main(config_path=".", config_name="config", version_base=None)
def main(cfg):
    rng, weights = np.random.default_rng(cfg.seed), np.ones(10)
    for x in rng.normal(size=(cfg.optim.steps, 10)):
        weights -= cfg.optim.lr * x * (x @ weights + rng.normal())
    return {"loss": float(weights @ weights)}  # the true weights are all 0


if __name__ == "__main__":
    main()
