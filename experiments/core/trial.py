"""What goes to a worker, and what comes back."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from mlpcore.arrays import Array

Settings = dict[str, Any]  # a value for each of an objective's keys


@dataclass(frozen=True)
class Trial:
    """One run. It holds all that decides the result and nothing else, as JSON, so that equal runs share a key.

    `objective` stands for the code. `parameters` leaves out defaults, so that a key added later changes no trial.
    """

    objective: dict[str, Any]
    parameters: dict[str, Any]
    seed: int

    @property
    def identity(self) -> str:
        return json.dumps({**self.parameters, "seed": self.seed, **self.objective}, sort_keys=True)

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(self.identity.encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Result:
    """What a trial measured. `curve` has equally long lists, and `details` is the objective's own JSON."""

    scores: dict[str, float] = field(default_factory=dict)  # empty if it diverged or failed
    curve: dict[str, list[float]] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    seconds: float = 0.0
    error: str | None = None  # one line
    log: str = ""  # what it printed, and any traceback
    versions: dict[str, str] = field(default_factory=dict)  # of the libraries, in the process that ran it

    @property
    def status(self) -> str:
        return "failed" if self.error else "ok" if self.scores else "diverged"


class FinishedTrial(NamedTuple):
    """A worker's answer. The weights are too large to store, but a winner's are wanted."""

    trial: Trial
    result: Result
    weights: tuple[Array, ...] = ()


@dataclass(frozen=True)
class TrialRow:
    """A line of trials.csv. Rows whose settings differ only in idle keys share a trial."""

    settings: Settings  # as they were asked for
    trial: Trial
    tags: dict[str, Any]  # further columns: swept config groups, and a search's stage and step
