"""The MLP's side of a worker."""

import math
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from experiments.core.trainer import Trainer, TrialContext
from experiments.core.trial import FinishedTrial, Result, Trial
from experiments.data.splits import Splitter
from mlpcore.arrays import Array
from mlpcore.dataset import Dataset, prepare
from mlpcore.health import LayerHealth
from mlpcore.history import History
from mlpcore.spec import Spec
from mlpcore.training import train

BLOWN_UP = 10  # a regression with this many times the error of guessing has diverged, though it is still finite
CACHED_INPUTS = 2**23
CACHED_FOLDS = 20
PRELOADS = (__name__, "mlpcore.compiled.engine")  # what a worker imports while it waits


@dataclass(frozen=True)
class Folds:
    """Raw rows, which a worker scales anew for each fold, so that they are sent once however many folds there are."""

    raw: Array
    labels: Array
    splitter: Splitter
    preparing: dict[str, Any]  # the other arguments of `prepare`
    kept: dict[int, Dataset] = field(default_factory=dict)

    def prepare(self, seed: int) -> Dataset:
        """The splits of that seed, scaled as its training rows alone suggest."""
        return prepare(self.raw, self.labels, held=self.splitter.held(seed), **self.preparing)

    def cached(self, seed: int) -> Dataset:
        """`prepare`, keeping the first few small ones: every configuration goes through the same seeds."""
        dataset = self.kept.get(seed) or self.prepare(seed)
        if len(self.kept) < min(CACHED_FOLDS, CACHED_INPUTS // (len(self.raw) * dataset.n_features)):
            self.kept[seed] = dataset
        return dataset


@dataclass(frozen=True)
class MlpTrainer(Trainer):
    libraries = ("mlpcore", "numba", "numpy", "scipy")
    data: Dataset | Folds
    metric: str | None = None

    def run(self, trial: Trial, context: TrialContext) -> FinishedTrial:
        spec, dataset = Spec(**trial.parameters), self._dataset(trial)
        # Workers fill the cores, and no result may depend on a thread count.
        with _blas().limit(limits=1), _announcing_compilation(spec.engine, context):
            network, history = train(spec, dataset, trial.seed, context.threads, self.metric)
        if not dataset.n_classes:
            history = _unless_blown_up(history, BLOWN_UP * dataset.scaling.target_spread)
        details = {name: getattr(history, name) for name in ("health_before", "health_after", "examples")}
        result = Result(history.scores, history.curve, details, history.seconds)
        return FinishedTrial(trial, result, tuple(network.layers))

    def warm_up(self, trial: Trial, context: TrialContext) -> None:
        """Compile the kernel, or load it."""
        spec, dataset = replace(Spec(**trial.parameters), epochs=1, patience=None), self._dataset(trial)
        with _announcing_compilation(spec.engine, context):
            train(replace(spec, keep_best=False), replace(dataset, splits={"train": dataset.probe}), 0, 1)
        if self.metric not in ("acc", "rmse"):
            import sklearn.metrics  # noqa: F401

    def _dataset(self, trial: Trial) -> Dataset:
        return self.data.cached(trial.seed) if isinstance(self.data, Folds) else self.data


def history_of(result: Result) -> History:
    before, after = (
        [LayerHealth(*layer) for layer in result.details[name]] for name in ("health_before", "health_after")
    )
    examples = result.details["examples"]
    return History(result.scores, result.curve, before, after, examples, not result.scores, result.seconds)


def _unless_blown_up(history: History, limit: float) -> History:
    """If the error ends above `limit`, the history of a run that diverged when it first passed it."""
    if history.scores.get("train_rmse", math.inf) <= limit:
        return history
    errors = history.curve.get("val_rmse") or history.curve.get("test_rmse", [])
    n_sane = next((at for at, error in enumerate(errors) if error > limit), len(errors))
    examples = int([*history.curve.get("examples", []), history.examples][n_sane])
    curve = {name: values[:n_sane] for name, values in history.curve.items()}
    return replace(history, scores={}, curve=curve, examples=examples, diverged=True)


def _announcing_compilation(engine: str, context: TrialContext) -> AbstractContextManager[object]:
    if engine != "compiled":
        return nullcontext()
    from mlpcore.compiled.cache import on_compile

    return on_compile(lambda: context.notify("Compiling the kernel for this processor. It is cached for later runs."))


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()
