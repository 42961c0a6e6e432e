"""A trial, which goes to a worker, and its result, which comes back."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from mlpcore.arrays import Array

Settings = dict[str, Any]  # a value for each of an objective's keys, such as {"lr": 0.2, "act": "tanh"}


@dataclass(frozen=True)
class Trial:
    """One configuration on one seed. It holds all that decides the result and nothing else.

    Attributes:
        objective: JSON that identifies the code, such as a hash of a user's function.
        parameters: JSON of the keys that differ from their defaults. So a key that is added later changes no trial.
        seed: fixes the trial's random numbers.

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

    @property
    def identity(self) -> str:
        """The trial as canonical JSON."""
        return json.dumps({**self.parameters, "seed": self.seed, **self.objective}, sort_keys=True)

    @cached_property
    def digest(self) -> str:
        """The hash under which the store keeps its result. Equal trials have the same one, in every release."""
        return hashlib.sha256(self.identity.encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Result:
    """What a trial measured.

    Attributes:
        scores: each final score by its name. Empty if the trial diverged or failed.
        curve: each score's value at every step of training, in lists of equal length.
        details: any further JSON that the objective wants stored.
        seconds: the time that training took.
        error: one line on why it failed, or None.
        log: what it printed, and any traceback.
        versions: of the libraries in the process that ran it.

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

    @property
    def status(self) -> str:
        if self.error:
            return "failed"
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
        tags: further columns: swept config groups, zipped keys, and a search's `stage` and `step`.
    """

    settings: Settings
    trial: Trial
    tags: dict[str, Any]
