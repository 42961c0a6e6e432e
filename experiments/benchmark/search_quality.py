"""Whether a search of 60 configurations finds as good a winner as a grid of 540."""

import tempfile
from typing import Any

import numpy as np

from experiments.api import run_sweep
from experiments.benchmark.timing import Measurement, mean_of

CHOICES = {"act": ["sigmoid", "tanh", "relu"], "init": ["uniform", "alternating", "glorot"]}
RANGES = {"lr": "tag(log,interval(0.001,2))", "hidden": "int(interval(10,200))"}
GRID = {"lr": [float(f"{rate:.3g}") for rate in np.geomspace(0.001, 2, 10)], "hidden": [10, 48, 86, 124, 162, 200]}


def measure(repeats: int) -> list[Measurement]:
    """The test accuracy of each method's winner, chosen on validation among five finalists on ten fresh seeds."""
    with tempfile.TemporaryDirectory() as results:
        common: dict[str, Any] = {"results": results, "report": False}
        grid = run_sweep({**GRID, **CHOICES, "seed": [10**6, 10**6 + 1]}, **common).summary
        finalists = [run_sweep(**row, **common).summary for row in grid[[*GRID, *CHOICES]].head(5).to_dict("records")]
        best = max(finalists, key=lambda summary: summary["val_acc_mean"][0])
        rows = [Measurement("the confirmed winner", "a grid of 540", 100 * best["test_acc_mean"][0], "%")]
        for search in ("tpe", "random"):
            sweeps = (
                run_sweep(RANGES | CHOICES, search=search, budget=60, search_seed=n, **common) for n in range(repeats)
            )
            accuracies = [100 * sweep.summary["test_acc_mean"][0] for sweep in sweeps]
            rows.append(mean_of("the confirmed winner", f"{search}, 60", accuracies, "%"))
    return rows
