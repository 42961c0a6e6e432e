"""The rounds of a Bayesian search. Each is recorded in the store, so that the search can be replayed and continued."""

import hashlib
import itertools
import json
import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import qmc
from threadpoolctl import ThreadpoolController

from experiments.core.objective import Objective
from experiments.core.plan import Plan
from experiments.core.scoring import Scoring
from experiments.core.space import Interval, Point
from experiments.core.strategy import FINALISTS
from experiments.core.trial import StopRule, TrialRow
from experiments.storage.trial_store import TrialStore
from experiments.strategies.bayes.earlier_trials import earlier_trials
from experiments.strategies.bayes.evidence import Evidence
from experiments.strategies.bayes.profiles import profiles
from experiments.strategies.bayes.proposals import Beliefs
from experiments.strategies.search import COST, PREDICTED, Search
from experiments.strategies.unit_cube import Draw
from mlpcore.errors import InputError

MAX_KEYS = 20
SOBOL_SHARE, MIN_SOBOL, MAX_SOBOL = 0.3, 4, 64  # of the compute goes on evenly spread points, before any model
NEW_UNTIL = 0.85  # after this share of the compute, only configurations that have been tried get runs
FINAL_SHARE, MIN_FINAL_SEEDS, MAX_FINAL_SEEDS = 0.05, 3, 10  # for scoring the winner
NOISELESS_FINAL_SEEDS = 2
CHECK_EVERY = 30  # while the seeds seem to make no difference, one run in so many checks that
RUNS_FOR_EACH_FINALIST = 20  # with several metrics


class Round(NamedTuple):
    """What the search asked for at one time. The store keeps it as JSON.

    Attributes:
        stage: `earlier` for other sweeps' trials, which cost nothing; `explore`; or `confirm` for the finalists.
        runs: the draw and the seed of each.
        stop_rule: for the runs of new configurations.
        limits: for `confirm`, the limits at which the exploring ended. None if time ended it.
    """

    stage: str
    runs: list[tuple[Draw, int]]
    stop_rule: StopRule | None = None
    limits: list[float] | None = None

    @classmethod
    def from_json(cls, stage: str, runs: list[Any], rule: list[Any] | None, limits: list[float] | None) -> "Round":
        return cls(stage, [(tuple(draw), seed) for draw, seed in runs], StopRule(*rule) if rule else None, limits)


class BayesSearch(Search):
    """Sobol points, and then whichever runs have the highest knowledge gradient. The winner gets fresh seeds.

    A row's tag `stage` is that of its round, or `stopped` if it was pruned. When a finished search goes on with more
    compute, its `confirm` rows become ordinary evidence, and so `explore`.
    """

    def __init__(self, objective: Objective, plan: Plan, store: TrialStore) -> None:
        super().__init__(objective, plan, *_finalists_and_seeds(plan))
        if len(self.cube.factors) > MAX_KEYS:
            raise InputError(
                f"search=bayes takes up to {MAX_KEYS} keys, and {len(self.cube.factors)} are swept.\n"
                "Fix some of them at one value, or use search=random."
            )
        self.check_compute(max(2, len(self.first)))
        self.store = store
        self.evidence = Evidence(self.cube)
        self.limits = [self.exploring_compute, self.budget, self.n_seeds]
        self._steps: dict[Draw, int] = {}  # of each configuration that has been asked for
        self._digests: set[str] = set()  # of the same
        self._n_earlier = 0  # configurations from other sweeps
        self._n_recorded: int | None = 0  # rounds. None if this search ends before the record does, and adds nothing
        self._final: Round | None = None
        self._beliefs: Beliefs | None = None  # those by which the finalists were chosen
        self._blas = ThreadpoolController()

    def explore(self) -> Generator[list[TrialRow], None, list[Point]]:
        recorded = [Round.from_json(*content) for content in self.store.rounds(self._name)]
        if not recorded:
            recorded = [Round("earlier", earlier_trials(self.objective, self.plan, self.cube, self.store))]
            self.store.add_round(self._name, 0, recorded[0])
        self._n_recorded = len(recorded)
        for past in recorded:
            if past.limits == self.limits:
                self._final = past
            if self._final or self.out_of_time or not self._can_replay(past):
                self._n_recorded = None
                break
            yield from self._train(past)
        while not self._final and self.has_time() and (next_round := self._next_round()):
            self._record(next_round)
            yield from self._train(next_round)
        self._beliefs = self._new_beliefs()
        if not self._final:
            self._final = self._final_round()
            self._record(self._final)
        return [self.cube.point(draw) for draw in dict.fromkeys(draw for draw, _ in self._final.runs)]

    def confirm(self) -> Iterator[list[TrialRow]]:
        assert self._final
        rows = []
        for draw, runs in itertools.groupby(self._final.runs, key=lambda run: run[0]):
            tags = {"stage": "confirm", "step": None}
            rows += self.new_rows(self.cube.point(draw), [seed for _, seed in runs], tags, None)
        yield rows

    def fewest_trials(self) -> int:
        """It may end sooner, if it runs out of time or of configurations."""
        return len(self.rows) + (math.floor(self._compute_left) + self.n_finalists * self.n_seeds) * self.is_exploring

    def tables(self) -> dict[str, list[dict[str, Any]]]:
        if not (self._beliefs and self._final):
            return {}
        with self._blas.limit(limits=1):
            return {"model.csv": profiles(self._beliefs, self._final.runs[0][0], self.plan)}

    @property
    def _compute_left(self) -> float:
        return self.exploring_compute - self.spent

    @property
    def _name(self) -> str:
        """The same for two searches that differ only in their limits."""
        plan, options, text = self.plan, self.plan.options, self.plan.parameters.format
        space = {
            key: asdict(values) if isinstance(values, Interval) else list(map(text, values))
            for key, values in plan.space.values.items()
        }
        corners = [self.objective.trials(settings, [0])[0].digest for settings in plan.configurations]
        goal = options.metric, options.minimize, plan.other_metrics, options.require, options.pick
        method = options.search_seed, options.parallel, plan.prunes, self.first
        parts = space, corners, options.zip, options.when, options.skip, goal, method
        return hashlib.sha256(json.dumps(parts, default=text).encode()).hexdigest()[:32]

    def _record(self, asked: Round) -> None:
        if self._n_recorded is not None:
            self.store.add_round(self._name, self._n_recorded, asked)
            self._n_recorded += 1

    def _can_replay(self, past: Round) -> bool:
        """An earlier ending counts as evidence only if the search can go on after it."""
        if past.stage == "earlier":
            return True
        n_configurations = len(self._steps.keys() | {draw for draw, _ in past.runs}) - self._n_earlier
        return len(past.runs) + (past.stage == "confirm") <= self._compute_left and n_configurations <= self.budget

    def _train(self, asked: Round) -> Iterator[list[TrialRow]]:
        tags = {"stage": "earlier", COST: 0.0} if asked.stage == "earlier" else {"stage": "explore"}
        drawn = [draw for draw, _ in asked.runs]
        runs = {}
        for draw, seed in asked.runs:
            # A configuration that is run again is a contender, so it is never stopped.
            rule = asked.stop_rule if asked.stop_rule and draw not in self._steps and drawn.count(draw) == 1 else None
            if draw not in self._steps:
                self._steps[draw] = len(self._steps) + 1
                self._digests.add(self.digest_of(draw))
            (row,) = self.new_rows(self.cube.point(draw), [seed], tags | {"step": self._steps[draw]}, rule)
            runs[id(row)] = row, draw, seed
        if asked.stage == "earlier":
            self._n_earlier = len(self._steps)
        for row in (yield from self.train([row for row, _, _ in runs.values()])):
            self.evidence.add(*runs[id(row)][1:], self.results[row.trial.digest], row.tags.get(PREDICTED))
        self.note = f"{len(self._steps):,} configurations"

    def _next_round(self) -> Round | None:
        n = min(self.plan.options.parallel, math.floor(self._compute_left))
        if n < 1:
            return None
        admits = _Admission(self._untried_digest, self.budget - (len(self._steps) - self._n_earlier))
        with self._blas.limit(limits=1):  # no choice may depend on the number of cores
            draws = self._choose(n, admits)
        seeds = itertools.count(self.first_seed + len(self.rows))
        runs = [(draw, next(seed for seed in seeds if (draw, seed) not in self.evidence.seeds)) for draw in draws]
        waiting = any(draw not in self._steps for draw in self.first)
        return Round("explore", runs, None if waiting else self.stop_rule()) if runs else None

    def _choose(self, n: int, admits: "_Admission") -> list[Draw]:
        progress = max(self.spent / self.exploring_compute, self.pace.share_used)
        wanted = min(max(SOBOL_SHARE * self.exploring_compute, MIN_SOBOL), MAX_SOBOL)
        is_starting = len(self._steps) < wanted and (self.pace.share_used < SOBOL_SHARE or len(self._steps) < MIN_SOBOL)
        chosen = list(itertools.islice(filter(admits, self.first), n))
        beliefs = self._new_beliefs()
        if is_starting or not beliefs:
            chosen += itertools.islice(filter(admits, self._spread_draws()), n - len(chosen))
        if chosen or not beliefs:
            return chosen

        seems_noiseless = beliefs.is_noiseless or not self.evidence.n_repeats
        if seems_noiseless and self.evidence.n_repeats < max(1, self.spent // CHECK_EVERY * (self.spent <= 100)):
            chosen = beliefs.best(1)  # to learn whether the seed matters
        takes_new = admits.has_room and (seems_noiseless or progress < NEW_UNTIL)
        chosen += beliefs.most_informative(n - len(chosen), admits, takes_new, repeats=not seems_noiseless)
        if not chosen:  # the candidates have missed whatever is left of a small space
            chosen += itertools.islice(filter(admits, self._spread_draws()), n)
        return chosen

    def _untried_digest(self, draw: Draw) -> str | None:
        if draw in self._steps or not self.cube.allows(draw):
            return None
        return None if (digest := self.digest_of(draw)) in self._digests else digest

    def _spread_draws(self) -> Iterator[Draw]:
        """Sobol points, which cover the space evenly. If a small space has other draws, they follow."""
        seed = self.plan.options.search_seed
        positions = qmc.Sobol(len(self.cube.axes), seed=seed).random(4 * MAX_SOBOL)
        yield from map(self.cube.draw_at, positions.tolist())
        yield from self.random_draws(np.random.default_rng([seed, len(self.rows)]))

    def _new_beliefs(self) -> Beliefs | None:
        """None while no run has a score."""
        scoring = Scoring.of(self.objective, self.plan, self.evidence.results)
        if not self.finals:
            return None
        return Beliefs(self.evidence, scoring, np.random.default_rng([self.plan.options.search_seed, len(self.rows)]))

    def _final_round(self) -> Round:
        if not self._beliefs:
            return Round("confirm", [])
        with self._blas.limit(limits=1):
            finalists = self._beliefs.best(self.n_finalists)
        n_seeds = self.n_seeds
        if self._beliefs.is_noiseless:
            n_seeds = min(n_seeds, self.plan.n_final_seeds(default=NOISELESS_FINAL_SEEDS))
        seeds = itertools.chain(self.final_seeds, itertools.count(max(self.final_seeds) + 1))
        fresh = (seed for seed in seeds if all((draw, seed) not in self.evidence.seeds for draw in finalists))
        runs = list(itertools.product(finalists, itertools.islice(fresh, n_seeds)))
        return Round("confirm", runs, limits=None if self.out_of_time else self.limits)


@dataclass
class _Admission:
    """Says whether a draw may join a round as a new configuration. One that may is then counted as tried.

    Attributes:
        untried_digest: gives a draw's digest, or None if the draw is not allowed or has been tried.
        room: how many configurations `budget` still allows.
    """

    untried_digest: Callable[[Draw], str | None]
    room: float
    admitted: set[str] = field(default_factory=set)

    @property
    def has_room(self) -> bool:
        return len(self.admitted) < self.room

    def __call__(self, draw: Draw) -> bool:
        if not self.has_room or not (digest := self.untried_digest(draw)) or digest in self.admitted:
            return False
        self.admitted.add(digest)
        return True


def _finalists_and_seeds(plan: Plan) -> tuple[int, int]:
    """How many finalists there are, and how many seeds each gets."""
    assert plan.options.compute
    compute = plan.options.compute
    n_finalists = min(max(int(compute // RUNS_FOR_EACH_FINALIST), 2), FINALISTS) if plan.other_metrics else 1
    wanted = min(max(round(FINAL_SHARE * compute / n_finalists), MIN_FINAL_SEEDS), MAX_FINAL_SEEDS)
    return n_finalists, plan.n_final_seeds(default=max(1, min(wanted, int(compute / 3 / n_finalists))))
