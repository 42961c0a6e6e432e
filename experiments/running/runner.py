"""Gets a result for each trial: from the store if it can, from a worker if it must."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

from experiments.config.planning import Plan
from experiments.core.options import Options
from experiments.core.trial import Entry, Trial, TrialResult
from experiments.data.source import Source
from experiments.running.pools import LocalPool, Pool, WorkerLostError
from experiments.running.worker import Finished, failure
from experiments.storage.store import Store
from mlpcore.arrays import Array
from mlpcore.dataset import prepare
from mlpcore.model import Model
from mlpcore.network import Network
from mlpcore.scaling import Scaling
from mlpcore.spec import Spec

KEPT_NETWORKS = 32  # the best so far stay in memory, so that a winner seldom needs retraining
KEPT_BYTES = 2**27

Progress = Callable[[int, int], None]  # trials newly due, and newly done


class Runner:
    def __init__(self, options: Options, sources: dict[str, Source], progress: Progress = lambda *_: None) -> None:
        self.options, self.sources, self.progress = options, sources, progress
        self.store = Store(options.root)
        self.entries: list[Entry] = []
        self.results: dict[str, TrialResult] = {}
        self.n_trained = 0
        self.scalings: dict[Any, Scaling] = {}
        self.networks: dict[str, list[Array]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if "pool" in vars(self):
            self.pool.close()
        self.store.close()

    @cached_property
    def pool(self) -> Pool:
        if self.options.scheduler is None:
            return LocalPool(self.options.n_jobs)
        from experiments.running.cluster import ClusterPool

        return ClusterPool(self.options.scheduler)

    def enter(self, spec: Spec, seeds: list[int], tags: dict[str, Any]) -> list[Entry]:
        source = self.sources[spec.data]
        automatic = "binary" if spec.data == "mnist" else "unit" if source.image_shape else "standard"
        inputs = automatic if spec.inputs == "auto" else spec.inputs
        effective = replace(spec.effective(), data=source.fingerprint, inputs=inputs)
        return [Entry(spec, Trial(effective, seed), tags) for seed in seeds]

    def enter_grid(self, plan: Plan) -> list[Entry]:
        return [entry for tags, spec in plan.configurations for entry in self.enter(spec, plan.seeds, tags)]

    def run(self, entries: list[Entry]) -> list[TrialResult]:
        self.entries += entries
        pending = {}
        for entry in entries:
            key = entry.trial.key
            if key not in self.results and key not in pending:
                if stored := self.store.result(entry.trial):
                    self.results[key] = stored
                else:
                    pending[key] = entry
        if pending:
            self.progress(len(pending), 0)
        with closing(self._train(list(pending.values()))) as finishing:
            for key, result, layers in finishing:
                self.results[key] = result
                self.store.add(pending[key].trial, result)
                self._keep_if_good(key, layers)
                self.n_trained += 1
                self.progress(0, 1)
        return [self.results[entry.trial.key] for entry in entries]

    def score(self, entries: list[Entry]) -> float:
        """The mean accuracy of trials that have been run. One with no score counts as a guess."""
        chance = 1 / len(self.sources[entries[0].spec.data].classes)
        scores = [self.results[entry.trial.key].score for entry in entries]
        return sum(chance if score is None else score for score in scores) / len(scores)

    def model(self, entry: Entry) -> Model | None:
        """A winner's network. None if it had to be trained again, and that failed."""
        trial, source = entry.trial, self.sources[entry.spec.data]
        spec = replace(entry.spec, inputs=trial.spec.inputs)
        if stored := self.store.winner(trial):
            model = Model.from_bytes(stored, f"A network in {self.store.path}")
            return replace(model, network=replace(model.network, spec=spec))
        if (layers := self.networks.get(trial.key)) is None:
            ((_, _, layers),) = self._train([entry])
        if not layers:
            return None
        network = Network(spec, len(source.classes), layers)
        model = Model(network, self.scalings[trial.data_key], source.classes, source.image_shape)
        self.store.add_winner(trial, model.to_bytes())
        return model

    def _train(self, entries: list[Entry]) -> Generator[Finished]:
        for entry in entries:
            self._share(entry)
        waiting = [entry.trial for entry in reversed(entries)]
        running: dict[str, Trial] = {}

        def handed_out() -> Iterator[Trial]:
            while waiting:
                trial = waiting.pop()
                running[trial.key] = trial
                yield trial

        while waiting:
            try:
                with closing(self.pool.run(handed_out(), len(waiting))) as finishing:
                    for finished in finishing:
                        del running[finished.key]
                        yield finished
            except WorkerLostError:
                if not running:  # so that each loss is some progress
                    next(handed_out(), None)
                while running:  # alone, a trial that kills its worker shows itself
                    yield self._alone(running.popitem()[1])

    def _alone(self, trial: Trial) -> Finished:
        try:
            (finished,) = self.pool.run([trial], 1)
        except WorkerLostError as error:
            return failure(trial, str(error))
        return finished

    def _share(self, entry: Entry) -> None:
        spec, source = entry.trial.spec, self.sources[entry.spec.data]
        if entry.trial.data_key in self.scalings:
            return
        pool = self.pool  # a cluster that is not there is reported before the data is scaled
        dataset = prepare(
            source.raw,
            source.labels,
            n_classes=len(source.classes),
            n_test=source.n_test,
            val=spec.val,
            inputs=spec.inputs,
            dtype=spec.dtype,
            image_shape=source.image_shape,
        )
        pool.share(entry.trial.data_key, dataset)
        self.scalings[entry.trial.data_key] = dataset.scaling

    def _keep_if_good(self, key: str, layers: list[Array]) -> None:
        if self.results[key].score is None:
            return
        self.networks[key] = layers
        while len(self.networks) > KEPT_NETWORKS or (
            len(self.networks) > 1 and sum(part.nbytes for kept in self.networks.values() for part in kept) > KEPT_BYTES
        ):
            del self.networks[min(self.networks, key=lambda kept: self.results[kept].score or 0)]
