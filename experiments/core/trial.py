"""What goes to a worker, and what comes back."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mlpcore import NUMERICS
from mlpcore.history import History
from mlpcore.spec import Spec


@dataclass(frozen=True)
class Trial:
    spec: Spec  # effective: `inputs` is resolved, and `data` is the content's fingerprint
    seed: int

    @property
    def identity(self) -> str:
        # Defaults are left out, so that a key added by a later release changes no stored trial's key.
        return json.dumps({**self.spec.changes(), "seed": self.seed, "numerics": NUMERICS}, sort_keys=True)

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(self.identity.encode()).hexdigest()[:32]

    @property
    def data_key(self) -> tuple[str, str, float, str]:
        """Trials that agree on this share one scaled copy of the data."""
        return self.spec.data, self.spec.inputs, self.spec.val, self.spec.dtype


@dataclass(frozen=True)
class TrialResult:
    history: History
    error: str | None = None

    @property
    def status(self) -> str:
        return "failed" if self.error else "diverged" if self.history.diverged else "ok"

    @property
    def score(self) -> float | None:
        """The accuracy that choices are made on."""
        return self.history.scores.get("val_acc", self.history.scores.get("test_acc"))


@dataclass(frozen=True)
class Entry:
    """A row of a sweep. Rows whose settings differ only in idle keys share a trial."""

    spec: Spec  # as it was asked for
    trial: Trial
    tags: dict[str, Any]  # further columns: swept config groups, and a search's stage and step
