"""What a function, an estimator and a Hydra app share: keys that take any value, and their spelling."""

import inspect
import re
from typing import TYPE_CHECKING, Any

from experiments.core.objective import Objective
from experiments.core.options import RUN_KEYS
from experiments.core.plan import Plan
from experiments.core.trial import Settings
from experiments.core.values import is_plain
from mlpcore.errors import InputError

if TYPE_CHECKING:
    from experiments.findings.advisor import Advisor

REQUIRED = inspect.Parameter.empty  # the default of a key that has none
COLUMNS = ("seed", "status", "seconds", "evidence", "diagnosis", "layer", "chance", "log", "stage", "step", "epoch",
           "fold", "n", "n_diverged", "could_be_best", "noise", "finalist", "examples", "versions")  # fmt: skip
TAKEN = {*COLUMNS, *RUN_KEYS, "score", "study"}  # a parameter of such a name is the key params.NAME
OTHER_TYPES = re.compile(r"|true|false|null|nan|[-+]?(inf|[\d_.]*\d[\d_.]*(e[-+]?\d+)?)|[\[{\"].*", re.IGNORECASE)


def key_of(parameter: str) -> str:
    return f"params.{parameter}" if parameter in TAKEN else parameter


def parameter_of(key: str) -> str:
    return key.removeprefix("params.")


class UsersCode(Objective):
    takes_any_key = False

    def __init__(self, name: str, parameters: dict[str, Any]) -> None:
        """`parameters` has each one's default, or REQUIRED."""
        self.name = name
        self.defaults = {key_of(parameter): default for parameter, default in parameters.items()}
        self.notes: list[str] = []  # sentences for the findings
        self._labels: dict[int, tuple[str, Any]] = {}  # of objects, by id

    def key(self, typed: str) -> str | None:
        key = key_of(parameter_of(typed))
        is_ours = typed in RUN_KEYS or key == "params.seed"
        return key if not is_ours and (key in self.defaults or self.takes_any_key) else None

    def value(self, key: str, given: Any) -> Any:
        """The command line has no tuples, so a list stands for one where the default is one."""
        return tuple(given) if type(given) is list and type(self.defaults.get(key)) is tuple else given

    def settle(self, values: Settings) -> Settings:
        settings = self.defaults | {key: self.value(key, value) for key, value in values.items()}
        if missing := [key for key, value in settings.items() if value is REQUIRED]:
            raise InputError(
                f"{self.name} needs {parameter_of(missing[0])}, which has no default. Add {missing[0]}=VALUE."
            )
        return settings

    def text(self, value: Any) -> str:
        """No two values share one: 1, 1.0 and "1" mean three things to a user's code."""
        if not is_plain(value):
            return self._label(value)
        return value if isinstance(value, str) and not OTHER_TYPES.fullmatch(value) else typed(value)

    def changes(self, settings: Settings) -> Settings:
        """Those that differ from their defaults."""
        defaults = self.defaults
        return {key: value for key, value in settings.items() if not _same(value, defaults.get(key, REQUIRED))}

    def about(self, plan: Plan) -> dict[str, Any]:
        """The entry `objective` of config.yaml."""
        values: dict[str, dict[str, Any]] = {}
        for settings in plan.configurations:
            for key, value in self.changes(settings).items():
                values.setdefault(key, {})[self.text(value)] = value
        for key, swept in plan.space.items():
            if isinstance(swept, list):
                values[key] = {self.text(value): value for value in swept}
        typable = self.has_own_config or all(is_plain(value) for seen in values.values() for value in seen.values())
        python = bool(plan.given) or not typable

        def literal(value: Any) -> str:
            return self.text(value) if not is_plain(value) else repr(value) if python else typed(value)

        defaults = dict.fromkeys(values, REQUIRED) | self.defaults
        return {
            "kind": self.kind,
            "name": self.name,
            "defaults": {key: "" if value is REQUIRED else self.text(value) for key, value in defaults.items()},
            "python": python,
            "variable": getattr(plan.given.get("objective"), "__name__", "").replace("<lambda>", ""),
            "literals": {key: {text: literal(value) for text, value in seen.items()} for key, seen in values.items()},
            "notes": self.notes,
        }

    def shadowed(self, plan: Plan) -> list[str]:
        """A line for each run key that was given, though a parameter has its name."""
        both = [key for key in plan.overridden if key in RUN_KEYS and f"params.{key}" in self.defaults]
        return [f"{key}= is the sweep's own key. The parameter of that name is params.{key}=." for key in both]

    @classmethod
    def advisor(cls) -> "type[Advisor]":
        from experiments.objectives.user_code.advisor import UsersAdvisor

        return UsersAdvisor

    def _label(self, value: Any) -> str:
        if id(value) not in self._labels:
            label = getattr(value, "__name__", None) or " ".join(re.sub(r" at 0x\w+", "", repr(value)).split())
            label = label if len(label) <= 80 else type(value).__name__
            namesakes = sum(known.partition(" #")[0] == label for known, _ in self._labels.values())
            self._labels[id(value)] = f"{label} #{namesakes + 1}" if namesakes else label, value
        return self._labels[id(value)][0]


def typed(value: Any) -> str:
    """A plain value in Hydra's grammar."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(typed, value))}]"
    if isinstance(value, dict):
        return f"{{{','.join(f'{name}:{typed(item)}' for name, item in value.items())}}}"
    if not isinstance(value, str):
        return "null" if value is None else repr(value).lower()
    if re.fullmatch(r"[\w./-]+", value, re.ASCII) and not OTHER_TYPES.fullmatch(value):
        return value
    return '"' + re.sub(r'(\\*)("|\Z)', lambda end: end[1] * 2 + (end[2] and '\\"'), value) + '"'


def _same(value: Any, default: Any) -> bool:
    return value is default or (is_plain(value) and is_plain(default) and repr(value) == repr(default))
