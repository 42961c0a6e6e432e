"""A trial, which goes to a worker, and its result, which comes back."""

import hashlib
import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from mlpcore.arrays import Array

Settings = dict[str, Any]  # a value for each of an objective's keys, such as {"lr": 0.2, "act": "tanh"}


class StopRule(NamedTuple):
    """When a trial is pruned. It is fixed before the trial starts, so it cannot depend on what runs beside it.

    Attributes:
        metric: the score that is watched.
        sign: 1 if a higher score is better, and otherwise -1.
        floors: pairs of a step, counted from 1, and the score times `sign` that a run must have reached by then.

    Example:
        >>> rule = StopRule("loss", -1, [(2, -0.5)])
        >>> rule.stops([0.9]), rule.stops([0.9, 0.6]), rule.stops([0.9, 0.4])
        (False, True, False)
    """

    metric: str
    sign: int
    floors: list[tuple[int, float]]

    def stops(self, scores: Iterable[float]) -> bool:
        """Whether a run with these scores so far is to stop now. A step without the score has NaN, and is no step."""
        # It reads no further than the last floor, so that a long run does not pay for each step again.
        reported = islice((score for score in scores if not math.isnan(score)), self.floors[-1][0] + 1)
        signed = [self.sign * score for score in reported]
        return any(len(signed) == step and max(signed) < floor for step, floor in self.floors)


@dataclass(frozen=True)
class Trial:
    """One configuration on one seed. It holds all that decides the result and nothing else.

    Attributes:
        objective: JSON that identifies the code, such as a hash of a user's function.
        parameters: JSON of the keys that differ from their defaults. So a key that is added later changes no trial.
        seed: fixes the trial's random numbers.
        stop_rule: stops it early if it lags. Only a result that was pruned is stored under the rule.

    Example:
        >>> trial = Trial({"numerics": 1}, {"lr": 0.2}, seed=3)
        >>> trial.identity
        '{"lr": 0.2, "numerics": 1, "seed": 3}'
        >>> trial.digest == Trial({"numerics": 1}, {"lr": 0.2}, seed=4).digest
        False
    """

    objective: dict[str, Any]
    parameters: dict[str, Any]
    seed: int
    stop_rule: StopRule | None = None

    @property
    def whole(self) -> "Trial":
        """The same trial, trained to its end."""
        return replace(self, stop_rule=None) if self.stop_rule else self

    @property
    def identity(self) -> str:
        """The trial as canonical JSON."""
        rule = {"(stop)": self.stop_rule} if self.stop_rule else {}
        return json.dumps({**self.parameters, "seed": self.seed, **self.objective, **rule}, sort_keys=True)

    @cached_property
    def digest(self) -> str:
        """The hash under which the store keeps its result. Equal trials have the same one, in every release."""
        return hashlib.sha256(self.identity.encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Result:
    """What a trial measured.

    Attributes:
        scores: each final score by its name. Empty if the trial diverged, failed or was pruned.
        curve: each score's value at every step of training, in lists of equal length.
        details: any further JSON that the objective wants stored.
        seconds: the time that training took.
        error: one line on why it failed, or None.
        log: what it printed, and any traceback.
        versions: of the libraries in the process that ran it.
        pruned: whether its trial's rule stopped it.
        stored_at: when it went into the store, in seconds since 1970. None if it is new, or if that is not known.

    Example:
        >>> Result({"acc": 0.9}).status, Result().status, Result(error="MemoryError").status
        ('ok', 'diverged', 'failed')
    """

    scores: dict[str, float] = field(default_factory=dict)
    curve: dict[str, list[float]] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    seconds: float = 0.0
    error: str | None = None
    log: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    pruned: bool = False
    stored_at: float | None = field(default=None, compare=False)

    @property
    def status(self) -> str:
        if self.error:
            return "failed"
        if self.pruned:
            return "pruned"
        return "ok" if self.scores else "diverged"


class FinishedTrial(NamedTuple):
    """What a worker sends back. The weights are too large to store for every trial, so only the winner's are saved."""

    trial: Trial
    result: Result
    weights: tuple[Array, ...] = ()


@dataclass(frozen=True)
class TrialRow:
    """A row of trials.csv. Two rows share a trial if they differ only in keys that have no effect on it.

    Attributes:
        settings: every key's value, as the user asked for it.
        trial: what is trained.
        tags: further columns: swept config groups, zipped keys, and a search's `stage` and `step`. A key that
            does not apply has the tag None.
    """

    settings: Settings
    trial: Trial
    tags: dict[str, Any]
