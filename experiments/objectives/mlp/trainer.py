"""Training the built-in network in a worker."""

import math
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from experiments.core.process_tuning import modules_hidden
from experiments.core.trainer import Trainer, TrialContext
from experiments.core.trial import FinishedTrial, Result, Trial
from experiments.data.splits import Splitter
from mlpcore.arrays import Array
from mlpcore.custom_activations import Source
from mlpcore.dataset import Dataset, prepare
from mlpcore.health import LayerHealth, Snapshot
from mlpcore.history import History
from mlpcore.spec import Spec
from mlpcore.training import train

BLOWN_UP = 10  # a regression with this many times the error of guessing has diverged, though it is still finite
CACHED_INPUTS = 2**23  # the most input values, over all folds, that a worker caches
CACHED_FOLDS = 20  # the most folds that a worker caches
PRELOADS = (__name__, "mlpcore.compiled.engine")  # what a worker imports while it waits for its first trial
LOAD_DEFAULT_KERNEL = f"{__name__}:load_default_kernel"  # one more preload, for a sweep that will need that kernel
# These can choose another variant of the kernel. If one is missing here, a first run only compiles for longer.
KERNEL_KEYS = ("recipe", "study", "optimizer", "batch", "weight_decay", "dropout", "gain_rate", "class_weight", "dtype")


@dataclass(frozen=True)
class Folds:
    """Unscaled rows, which a worker splits and scales for each fold. So they are sent once for all the folds.

    Attributes:
        raw: (rows, features), with the test rows last.
        labels: (rows,) class numbers, or a regression's values.
        splitter: chooses each seed's validation rows.
        prepare_arguments: the other arguments of `mlpcore.dataset.prepare`.
        datasets: those that have been prepared and cached, by seed.
    """

    raw: Array
    labels: Array
    splitter: Splitter
    prepare_arguments: dict[str, Any]
    datasets: dict[int, Dataset] = field(default_factory=dict)

    def prepare(self, seed: int) -> Dataset:
        """The splits of that seed. The scaling is fitted to its training rows alone."""
        held, training = self.splitter.held(seed), self.splitter.training(seed)
        return prepare(self.raw, self.labels, held=held, training=training, **self.prepare_arguments)

    def cached(self, seed: int) -> Dataset:
        """Like `prepare`, but caches the first few datasets if they are small. Every configuration uses them again."""
        dataset = self.datasets.get(seed) or self.prepare(seed)
        if len(self.datasets) < min(CACHED_FOLDS, CACHED_INPUTS // (len(self.raw) * dataset.n_features)):
            self.datasets[seed] = dataset
        return dataset


@dataclass(frozen=True)
class MlpTrainer(Trainer):
    """Trains a network for each trial.

    Attributes:
        data: one dataset for every seed, or the rows from which each seed's fold is made.
        metric: the metric without its split, such as `auc`.
        activations: the code of the user's own activations, which the trials name by their ids.
    """

    libraries = ("mlpcore", "numba", "numpy", "scipy")
    data: Dataset | Folds
    metric: str | None = None
    activations: tuple[Source, ...] = ()

    def run(self, trial: Trial, context: TrialContext) -> FinishedTrial:
        spec, dataset = self._spec(trial), self._dataset(trial)
        # BLAS gets one thread: the workers already fill the cores, and no result may depend on a thread count.
        try:
            with _blas().limit(limits=1), _announcing_compilation(spec.engine, context):
                network, history = train(
                    spec, dataset, trial.seed, context.threads, self.metric, partial(_after_point, trial, context)
                )
        except _PrunedError as stop:
            return FinishedTrial(trial, Result(curve=stop.history.curve, seconds=stop.history.seconds, pruned=True))
        if not dataset.n_classes:
            history = _unless_blown_up(history, BLOWN_UP * dataset.scaling.target_spread)
        details = {name: getattr(history, name) for name in ("health_before", "health_after", "examples")}
        if history.snapshots:
            details["snapshots"] = history.snapshots
        result = Result(history.scores, history.curve, details, history.seconds)
        return FinishedTrial(trial, result, tuple(network.layers))

    def warm_up(self, trial: Trial, context: TrialContext) -> None:
        """Compile the kernel or load it from the cache, by training for one epoch on a few rows."""
        spec = replace(self._spec(trial), epochs=1, patience=None, keep_best=False)
        dataset = self._dataset(trial)
        with _announcing_compilation(spec.engine, context):
            train(spec, replace(dataset, splits={"train": dataset.probe}), 0, 1)
        if self.metric not in ("acc", "rmse"):
            import sklearn.metrics  # noqa: F401  (slow to import, and only the other metrics need it)

    def _spec(self, trial: Trial) -> Spec:
        for source in self.activations:
            source.load()
        return Spec(**trial.parameters)

    def _dataset(self, trial: Trial) -> Dataset:
        return self.data.cached(trial.seed) if isinstance(self.data, Folds) else self.data


@dataclass
class _PrunedError(Exception):
    history: History


def _after_point(trial: Trial, context: TrialContext, history: History) -> None:
    context.report_step({name: values[-1] for name, values in history.curve.items() if name != "examples"})
    if (rule := trial.stop_rule) and rule.stops(history.curve.get(rule.metric, ())):
        raise _PrunedError(history)


def load_default_kernel(context: TrialContext) -> None:
    """Load the kernel, or compile it, for a network that leaves the `KERNEL_KEYS` at their defaults."""
    with _announcing_compilation("compiled", context), modules_hidden("scipy.linalg"):  # numba's compiler looks for it
        train(Spec(), prepare(np.eye(2), np.arange(2), n_classes=2), seed=0)


def history_of(result: Result) -> History:
    """Rebuild the `History` that `MlpTrainer.run` stored in a result."""
    before, after = (
        [LayerHealth(*layer) for layer in result.details[name]] for name in ("health_before", "health_after")
    )
    examples, diverged = result.details["examples"], not result.scores
    return History(result.scores, result.curve, before, after, examples, diverged, result.seconds, snapshots_of(result))


def snapshots_of(result: Result) -> list[Snapshot]:
    """Empty if the trial took none, or was stored by a release that did not measure them."""
    return [Snapshot(*snapshot) for snapshot in result.details.get("snapshots", ())]


def _unless_blown_up(history: History, limit: float) -> History:
    """If the training error ends above `limit`, mark the run as diverged, and cut its curve where it passed `limit`."""
    if history.scores.get("train_rmse", math.inf) <= limit:
        return history
    errors = history.curve.get("val_rmse") or history.curve.get("test_rmse", [])
    n_points = next((index for index, error in enumerate(errors) if error > limit), len(errors))
    examples = int([*history.curve.get("examples", []), history.examples][n_points])
    curve = {name: values[:n_points] for name, values in history.curve.items()}
    return replace(history, scores={}, curve=curve, examples=examples, diverged=True)


def _announcing_compilation(engine: str, context: TrialContext) -> AbstractContextManager[object]:
    if engine != "compiled":
        return nullcontext()
    from mlpcore.compiled.cache import on_compile  # numba is slow to import

    return on_compile(lambda: context.notify("Compiling the kernel for this processor. It is cached for later runs."))


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()
