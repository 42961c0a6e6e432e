"""search=bayes beyond the recorded curves: without noise, on MNIST, with and without pruning, and its own speed."""

import math
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from experiments.api import Sweep, run_sweep
from experiments.benchmark.rival_searches import Problem, searches
from experiments.benchmark.timing import Measurement, mean_of
from experiments.core.metric import Metric
from experiments.core.scoring import Scoring
from experiments.core.space import Interval, Space
from experiments.core.trial import Result
from experiments.strategies.bayes.evidence import Evidence
from experiments.strategies.bayes.proposals import Beliefs
from experiments.strategies.unit_cube import UnitCube

# The constants of Hartmann's function in six dimensions.
HEIGHTS = np.array([1.0, 1.2, 3.0, 3.2])
WIDTHS = np.array(
    [[10, 3, 17, 3.5, 1.7, 8], [0.05, 10, 17, 0.1, 8, 14], [3, 3.5, 1.7, 10, 17, 8], [17, 8, 0.05, 10, 0.1, 14]]
)
CENTRES = 1e-4 * np.array([
    [1312, 1696, 5569, 124, 8283, 5886], [2329, 4135, 8307, 3736, 1004, 9991],
    [2348, 1451, 3522, 2883, 3047, 6650], [4047, 8828, 8732, 5743, 1091, 381],
])  # fmt: skip
MNIST_SPACE = {
    "lr": "tag(log,interval(0.001,2))",
    "hidden": "int(interval(10,64))",
    "act": ["sigmoid", "tanh", "relu"],
    "init": ["uniform", "alternating", "glorot"],
    "epochs": [1, 2, 3],
}
MNIST_COMPUTE = 60
PRUNING_SPACE = {"lr": "tag(log,interval(0.0001,2))", "momentum": "interval(0,0.95)", "hidden": "int(interval(4,64))"}
PRUNING_BUDGET, PRUNING_EPOCHS = 60, 20
JUDGING_SEEDS = list(range(500, 505))  # no search trains on these


def branin(x: list[float]) -> float:
    """How far it is above its minimum."""
    a, b = 15 * x[0] - 5, 15 * x[1]
    bowl = (b - 5.1 * a**2 / (4 * math.pi**2) + 5 * a / math.pi - 6) ** 2
    return bowl + 10 * (1 - 1 / (8 * math.pi)) * math.cos(a) + 10 - 0.397887


def hartmann(x: list[float]) -> float:
    """How far it is above its minimum."""
    return 3.32237 - float(HEIGHTS @ np.exp(-(WIDTHS * (np.array(x) - CENTRES) ** 2).sum(axis=1)))


def measure(repeats: int) -> list[Measurement]:
    without_noise = [*noiseless("Branin", branin, 2, repeats), *noiseless("Hartmann-6", hartmann, 6, repeats)]
    return [*without_noise, *on_mnist(repeats), *pruning(repeats), *choosing_time()]


def noiseless(name: str, function: Callable[[list[float]], float], n_keys: int, repeats: int) -> Iterator[Measurement]:
    """The winner's distance from the minimum after 100 evaluations."""
    keys = [f"x{index}" for index in range(n_keys)]

    def train(seed: int, **values: float) -> Iterator[float]:
        yield -function([values[key] for key in keys])

    for contender in ("search=bayes", "Optuna TPE"):
        answers = [searches()[contender](Problem(train, keys, 1, 100, seed)) for seed in range(repeats)]
        yield mean_of(
            f"{name}: above the minimum", contender, [function([one.keys[key] for key in keys]) for one in answers]
        )
    ranges = dict.fromkeys(keys, "interval(0.0,1.0)")
    repeated = [
        _sweep(ranges, objective=train, search="bayes", search_seed=seed, n_jobs=1).trials.duplicated(keys).sum()
        for seed in range(min(repeats, 3))
    ]
    yield mean_of(f"{name}: repeats", "search=bayes", repeated)


def on_mnist(repeats: int) -> Iterator[Measurement]:
    """The winner's test accuracy on five seeds that neither search has seen."""
    for search in ("bayes", "tpe"):
        accuracies = []
        for seed in range(repeats):
            winner = _sweep(MNIST_SPACE, search=search, compute=MNIST_COMPUTE, search_seed=seed).best_params
            accuracies.append(100 * _sweep({"seed": JUDGING_SEEDS}, **winner or {}).summary["test_acc_mean"][0])
        yield mean_of("MNIST: the winner's test accuracy", f"search={search}", accuracies, "%")


def pruning(repeats: int) -> Iterator[Measurement]:
    """A random search of the same configurations, with and without pruning."""
    keys = {"objective": digits, "search": "random", "budget": PRUNING_BUDGET, "seeds": 3}
    for prune in (False, True):
        sweeps = [_sweep(PRUNING_SPACE, prune=prune, search_seed=seed, **keys) for seed in range(repeats)]
        costs = [len(found.curves) / PRUNING_EPOCHS for found in sweeps]
        accuracies = [_digits_accuracy(found.best_params or {}) for found in sweeps]
        yield mean_of("digits: trainings", f"prune={str(prune).lower()}", costs)
        yield mean_of("digits: the winner's accuracy", f"prune={str(prune).lower()}", accuracies, "%")


def _digits_accuracy(winner: dict[str, Any]) -> float:
    return 100 * statistics.fmean(list(digits(**winner, seed=fresh))[-1] for fresh in JUDGING_SEEDS)


def digits(lr: float, momentum: float, hidden: int, seed: int) -> Iterator[float]:
    """scikit-learn's network on its digits, as a user would write it. It yields the validation accuracy."""
    from sklearn.datasets import load_digits  # slow to import
    from sklearn.neural_network import MLPClassifier

    images, labels = load_digits(return_X_y=True)
    network = MLPClassifier((hidden,), solver="sgd", learning_rate_init=lr, momentum=momentum, random_state=seed)
    for _ in range(PRUNING_EPOCHS):
        network.partial_fit(images[:1200] / 16, labels[:1200], classes=range(10))
        yield network.score(images[1200:] / 16, labels[1200:])


def choosing_time() -> Iterator[Measurement]:
    """The time to fit the model and choose a round of four, when every trial so far has been of a new configuration."""
    for n_keys, n_trials in ((5, 100), (20, 100), (5, 2000), (20, 2000)):
        rng = np.random.default_rng(0)
        evidence = Evidence(UnitCube(Space({f"x{index}": Interval(0, 1, False, False) for index in range(n_keys)})))
        for position in rng.random((n_trials, n_keys)):
            score = -branin(position.tolist()) + rng.normal(0, 5)
            evidence.add(evidence.cube.draw_at(position), 0, Result({"score": score}), None)
        seconds = []
        for _ in range(3):
            began = time.perf_counter()
            Beliefs(evidence, Scoring([Metric("score", "")], []), rng).most_informative(4, bool, True, True)
            seconds.append(time.perf_counter() - began)
        yield Measurement(f"choosing, {n_trials:,} trials of {n_keys} keys", "search=bayes", statistics.median(seconds))


def _sweep(grid: dict[str, Any], **keys: Any) -> Sweep:
    with tempfile.TemporaryDirectory() as results:
        return run_sweep(grid, results=results, report=False, **keys)
