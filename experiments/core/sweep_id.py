"""The id by which a stopped sweep is recognised when it is run again, perhaps with other workers."""

import hashlib
import json

from experiments.core.objective import Objective
from experiments.core.plain_values import is_plain
from experiments.core.plan import Plan
from experiments.core.space import Interval

# These run keys say how a sweep is run and shown, and not what it asks.
IGNORED_KEYS = (
    "results", "report", "plot_format", "question",
    "n_jobs", "gpus", "per_gpu", "scheduler", "timeout", "max_time", "keep_going",
)  # fmt: skip


def sweep_id(objective: Objective, plan: Plan) -> str:
    """A short hash of what the sweep asks for. Unlike the command, it does not depend on how that was typed."""
    swept = {
        key: repr(values) if isinstance(values, Interval) else list(map(_text, values))
        for key, values in plan.space.values.items()
    }
    fixed = {key: _text(value) for key, value in plan.configurations[0].items() if key not in swept}
    options = {key: repr(value) for key, value in vars(plan.options).items() if key not in IGNORED_KEYS}
    identity = json.dumps([objective.name, objective.command, swept, fixed, plan.seeds, options], sort_keys=True)
    return hashlib.sha256(identity.encode()).hexdigest()[:10]


def _text(value: object) -> str:
    """An object's repr may hold its address, which differs in every run."""
    return repr(value) if is_plain(value) else getattr(value, "__name__", type(value).__name__)
