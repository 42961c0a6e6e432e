"""The grid sweeps that test the articles' claims, and the function that runs them."""

from pathlib import Path

from experiments.analysis.sweep_record import SweepRecord
from experiments.core import shell
from experiments.core.run_keys import Options
from experiments.executors.runner import Progress, Runner
from experiments.hydra.composition import new_loader
from experiments.hydra.planning import plan_sweep
from experiments.objectives.mlp.objective import MlpObjective
from experiments.storage.folder_contents import sweep_files
from experiments.storage.folder_reader import parse_sweep
from experiments.strategies.grid import GridSearch

# Both articles train on all 60,000 rows and report on the test set. The first keeps the file's order.
FIRST = "val=0 shuffle=false"
SECOND = "val=0 recipe=dense100"
PROGRAM = f"{FIRST} init=minstd update=output_first"  # as the first article's own program trains

DESIGNS = {  # name: overrides, seeds
    "replay": (f"{PROGRAM} act=tanh lr=0.004 tanh_grad=twice dtype=float64", 1),
    "program_sigmoid": (PROGRAM, 50),
    "program_tanh": (f"{PROGRAM} act=tanh lr=0.004 tanh_grad=twice,exact", 50),
    "activation": (f"{FIRST} act=sigmoid,tanh lr=0.004,0.2 init=alternating,glorot", 20),
    "init": (f"{FIRST} init=positive,uniform,alternating init_scale=0.5,1", 50),
    "width": (f"{FIRST} hidden=10,20,40,80,160,320 init=alternating,glorot", 20),
    "depth": (f"{FIRST} hidden=[],20,80 lr=0.02,0.05,0.1,0.2", 20),
    "rate": (f"{FIRST} lr=0.004,0.02,0.1,0.2,1 schedule=constant,linear", 20),
    "relu": (f"{SECOND} lr=0.0001 act=relu,leaky_relu target=onehot,scalar", 5),
    "sigmoid": (SECOND, 5),
    "slow_sigmoid": (f"{SECOND} lr=0.0001 epochs=3", 5),
    "high_rates": (f"{SECOND} act=relu,leaky_relu lr=0.001,0.01,0.1,1 epochs=3", 5),
}
SHORTENED = "This run is shortened, to 2 or 3 seeds and at most 5 epochs. Its verdicts are only a preview."


def run_designs(results: Path, quick: bool, n_jobs: int, progress: Progress) -> dict[str, SweepRecord]:
    """Run every sweep in `DESIGNS` on one pool of workers, and return each by its name.

    Args:
        results: the folder whose store keeps the trials.
        quick: whether to use fewer seeds and epochs.
        n_jobs: the number of workers.
        progress: is told of the trials as they finish.
    """
    loader = new_loader()
    plans = {}
    for name, (overrides, seeds) in DESIGNS.items():
        arguments = [*overrides.split(), f"seeds={seeds}"]
        if quick:
            arguments += _shortened(overrides, seeds)
        plans[name] = plan_sweep(loader, arguments, f"python -m experiments.sweep -m {shell.join(arguments)}").plan
    # All the grids rank on MNIST's test set, so one objective serves them.
    mlp = MlpObjective()
    mlp.prepare(plans["replay"])
    grids = {name: GridSearch(mlp, plan) for name, plan in plans.items()}
    with Runner(mlp, Options(results=str(results), n_jobs=n_jobs), progress) as runner:
        # The long trials go first, so that no worker is left alone with one at the end.
        runner.run([row for grid in reversed(grids.values()) for row in grid.ask({})])
    return {
        name: parse_sweep(sweep_files(grid, grid.rows, runner.results, complete=True)) for name, grid in grids.items()
    }


def _shortened(overrides: str, seeds: int) -> list[str]:
    if SECOND not in overrides:
        return [f"seeds={min(seeds, 3)}"]
    return ["seeds=2", "epochs=1" if "epochs" in overrides else "epochs=5"]
