"""How a user's code is described in config.yaml, so that a report can write commands that would run it again."""

from typing import Any

from experiments.core.plain_values import as_typed, escape_interpolations, is_plain
from experiments.core.plan import Plan
from experiments.core.run_keys import YIELDING_KEYS, listed_name
from experiments.objectives.user_code.parameters import REQUIRED, UserParameters


def objective_entry(kind: str, parameters: UserParameters, plan: Plan, notes: list[str]) -> dict[str, Any]:
    """The entry `objective` of config.yaml. `notes` are sentences for the findings."""
    used = _values_used(parameters, plan)
    all_plain = all(is_plain(value) for values in used.values() for value in values.values())
    needs_python = bool(plan.objects) or not (all_plain or parameters.keeps_interpolations)

    def literal(value: Any) -> str:
        if not is_plain(value):
            return parameters.format(value)
        value = value if parameters.keeps_interpolations else escape_interpolations(value)
        return repr(value) if needs_python else as_typed(value)

    defaults = dict.fromkeys(used, REQUIRED) | parameters.defaults
    return {
        "kind": kind,
        "name": parameters.owner,
        "defaults": {key: "" if value is REQUIRED else parameters.format(value) for key, value in defaults.items()},
        "python": needs_python,
        "variable": getattr(plan.objects.get("objective"), "__name__", "").replace("<lambda>", ""),
        "literals": {key: {text: literal(value) for text, value in values.items()} for key, values in used.items()},
        "spelling": {listed_name(key): listed_name(key) for key in YIELDING_KEYS if parameters.key_for(key)},
        "notes": notes,
    }


def _values_used(parameters: UserParameters, plan: Plan) -> dict[str, dict[str, Any]]:
    """For each key that is swept or is not at its default, each of its values by its text in the tables."""
    used: dict[str, dict[str, Any]] = {}
    for settings in plan.configurations:
        for key, value in parameters.non_default(settings).items():
            used.setdefault(key, {})[parameters.format(value)] = value
    for key, swept in plan.space.values.items():
        if isinstance(swept, list):
            used[key] = {parameters.format(value): value for value in swept}
    return used
