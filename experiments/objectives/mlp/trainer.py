"""The MLP's side of a worker."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cache

from threadpoolctl import ThreadpoolController

from experiments.core.objective import Trainer
from experiments.core.trial import Finished, Result, Trial
from experiments.running.worker import notify
from mlpcore.dataset import Dataset
from mlpcore.health import LayerHealth
from mlpcore.history import History
from mlpcore.spec import Spec
from mlpcore.training import train


@dataclass(frozen=True)
class MlpTrainer(Trainer):
    dataset: Dataset

    def run(self, trial: Trial, threads: int) -> Finished:
        spec = Spec(**trial.parameters)
        # Workers fill the cores, and no result may depend on a thread count.
        with _blas(spec.engine).limit(limits=1), _telling_of_compiling(spec.engine):
            network, history = train(spec, self.dataset, trial.seed, threads)
        details = {name: getattr(history, name) for name in ("health_before", "health_after", "examples")}
        return Finished(trial, Result(history.scores, history.curve, details, history.seconds), tuple(network.layers))

    def warm_up(self, trial: Trial) -> None:
        """Compile the kernel, or load it."""
        spec = replace(Spec(**trial.parameters), epochs=1, patience=None, keep_best=False)
        with _telling_of_compiling(spec.engine):
            train(spec, replace(self.dataset, splits={"train": self.dataset.probe}), 0)


def history_of(result: Result) -> History:
    before, after = (
        [LayerHealth(*layer) for layer in result.details[name]] for name in ("health_before", "health_after")
    )
    examples = result.details["examples"]
    return History(result.scores, result.curve, before, after, examples, not result.scores, result.seconds)


def _telling_of_compiling(engine: str) -> AbstractContextManager[None]:
    if engine != "compiled":
        return nullcontext()
    from mlpcore.compiled.cache import on_compile

    return on_compile(lambda: notify("Compiling the kernel for this processor. It is cached for later runs."))


@cache
def _blas(engine: str) -> ThreadpoolController:
    if engine == "compiled":
        import mlpcore.compiled.engine  # noqa: F401  (it loads a BLAS of its own)
    return ThreadpoolController()
