"""Formatting a suggested sweep as its user would type it: a shell command, or a call of `run_sweep`."""

import json
import re
from collections.abc import Mapping
from typing import Any

from experiments.core import shell
from experiments.core.plain_values import as_typed, escape_interpolations
from experiments.core.run_keys import OPTION_DEFAULTS, RUN_PREFIX

Grid = dict[str, list[str]]  # each key's values, as they stand in the tables
TEXT_KEYS = (
    "data", "label", "test_data", "results", "scheduler", "objective", "version", "metric", "group", "run.time",
    "run.across", "run.compare", "run.test_metric",
)  # fmt: skip
PLAIN_NAME = r"(?!(null|true|false|inf|nan)$)[a-z_][\w.]*"  # an identifier that Hydra reads as text
NEEDS_QUOTES = r"[,'\"]|^null$"  # a comma, a quote, or the word null by itself
NEED_NOT_CHANGE = ("name", "report", "findings", "plot_format", "n_jobs", "keep_going")  # they change no result
NUMBER = r"-?[\d.]+(e[-+]\d+)?"


def format_sweep(grid: Grid, config: dict[str, Any], nested: Mapping[str, Any] | None = None) -> str:
    """The command that sweeps `grid`. `config` is the config.yaml of the sweep that it follows.

    `nested` has the run keys whose values are lists or dicts. A `Grid` in those is a rule of `when` or `skip`.

    An object that was passed from Python has no path for a command to name, so such a sweep gets a Python call.

    Example:
        >>> config = {"objective": {}, "in_memory": [], "program": ["mlp-sweep"]}
        >>> format_sweep({"lr": ["0.1", "0.2"]}, config)
        'mlp-sweep -m lr=0.1,0.2'
        >>> format_sweep({"lr": ["0.1", "0.2"]}, config | {"in_memory": ["data"]})
        "run_sweep({'lr': '0.1,0.2'}, data=data)"
    """
    objective = config["objective"]
    literals = objective.get("literals", {})
    in_python = bool(config["in_memory"] or objective.get("python"))
    written = {name: _nested(name, value, literals, in_python) for name, value in (nested or {}).items()}
    if in_python:
        return _python_call(grid, written, config["in_memory"], objective)
    words = []
    for name, values in grid.items():
        if name in literals:
            values = [_literal(value, literals[name]) for value in values]
        elif name in TEXT_KEYS:
            values = list(map(_quoted, values))
        words.append(f"{spelt(name, objective)}={','.join(values)}")
    words += [f"{spelt(name, objective)}={text}" for name, text in written.items()]
    # A Hydra app's own config may set options of the sweep. Those that the suggestion does not use are reset.
    words += [f"{spelt(name, objective)}=null" for name in objective.get("undone", ()) if name not in grid | written]
    ending = ["--", *objective["command"]] if "command" in objective else []
    return shell.join([*config["program"], "-m", *words, *config.get("carried", ()), *ending])


def with_run_keys(config: dict[str, Any], changes: Grid) -> str | None:
    """The command that made a sweep, with new values for some run keys. None if it cannot be edited safely.

    Example:
        >>> config = {"objective": {}, "program": ["mlp-sweep"], "command": "mlp-sweep -m a=1,2 seeds=3 -- ./train"}
        >>> with_run_keys(config, {"seeds": ["auto"]})
        'mlp-sweep -m a=1,2 seeds=auto -- ./train'
    """
    command, objective = config["command"], config["objective"]
    names = {name: spelt(name, objective) for name in changes}
    if command.startswith("run_sweep("):
        if any(not typed.isidentifier() or re.search(rf"\b{typed}\b", command) for typed in names.values()):
            return None
        added = "".join(f", {names[name]}={_python_value(name, value)}" for name, (value,) in changes.items())
        return f"{command[:-1]}{added})"
    words = shell.split(command)
    end = words.index("--") if "--" in words else len(words)
    overrides = [place for place, word in enumerate(words[:end]) if "=" in word and not word.startswith("-")]
    if not overrides:
        return None
    # A sweep of the same name would replace this one, and `seed` would contradict `seeds`.
    dropped = [*changes, "name", *(["seed"] if "seeds" in changes else [])]
    stale = {*dropped, *(spelt(name, objective) for name in dropped)}
    kept = [word for word in words[: overrides[-1] + 1] if word.partition("=")[0].lstrip("+") not in stale]
    new = [f"{names[name]}={_quoted(value) if name in TEXT_KEYS else value}" for name, (value,) in changes.items()]
    return shell.join([*kept, *new, *words[overrides[-1] + 1 :]])


def changed_keys(own: str, suggested: str) -> list[str] | None:
    """The overrides that turn one command into another. None if overrides alone cannot do that.

    Example:
        >>> changed_keys("sweep -m a=1,2 seeds=3 name=x", "sweep -m a=1,2 seeds=auto")
        ['seeds=auto']
        >>> changed_keys("sweep -m a=1,2 b=3,4", "sweep -m a=2,4") is None
        True
    """
    if own.startswith("run_sweep(") or suggested.startswith("run_sweep("):
        return None
    before, after = shell.split(own), shell.split(suggested)
    added = [word for word in after if word not in before]
    kept_keys = {*(word.partition("=")[0] for word in after), *NEED_NOT_CHANGE}
    if any("=" not in word for word in added) or any(word.partition("=")[0] not in kept_keys for word in before):
        return None
    return list(map(shell.quote, added))


def as_list(names: list[str]) -> str:
    """Write column names as one Hydra list. They are quoted if Hydra might misread any of them.

    Example:
        >>> print(as_list(["id", "date"]), as_list(["id", "2024"]))
        [id,date] ["id","2024"]
    """
    plain = all(re.fullmatch(PLAIN_NAME, name, re.ASCII | re.I) for name in names)
    return f"[{','.join(names)}]" if plain else json.dumps(names, ensure_ascii=False, separators=(",", ":"))


def spelt(name: str, objective: dict[str, Any]) -> str:
    """How a key is typed. A run key needs `run.` only if the objective has a parameter of that name."""
    return str(objective.get("spelling", {}).get(name, name.removeprefix(RUN_PREFIX)))


def _literal(text: str, known: dict[str, str]) -> str:
    """How a value is typed. A new number is a float if the key's others were, as a user's code may tell 1.0 from 1."""
    if text in known:
        return known[text]
    among_floats = not any(other.isdigit() for other in known)
    return f"{text}.0" if text.isdigit() and among_floats else text


def _quoted(text: str) -> str:
    """Quote text only where needed. Our command line quotes a path by itself, but would split one at a comma."""
    return '"' + text.replace('"', '\\"') + '"' if re.search(NEEDS_QUOTES, text) else text


def _nested(name: str, value: Any, literals: dict[str, dict[str, str]], in_python: bool) -> str:
    """A list or a dict, in Python's syntax or in Hydra's."""
    comma, colon = (", ", ": ") if in_python else (",", ":")

    def as_dict(entries: Mapping[str, str]) -> str:
        return (
            "{" + comma.join(f"{repr(key) if in_python else key}{colon}{text}" for key, text in entries.items()) + "}"
        )

    def cells(key: str, texts: list[str]) -> str:
        if key in literals:
            texts = [_literal(text, literals[key]) for text in texts]
        elif in_python:
            texts = [_python_cell(text) for text in texts]
        elif key in TEXT_KEYS:
            texts = list(map(as_typed, texts))
        return texts[0] if len(texts) == 1 else f"[{comma.join(texts)}]"

    def rule(match: Grid) -> str:
        return as_dict({key: cells(key, texts) for key, texts in match.items()})

    if name == "run.when":
        return as_dict({key: rule(match) for key, match in value.items()})
    if name == "run.skip":
        return f"[{comma.join(map(rule, value))}]"
    return repr(value) if in_python else as_typed(escape_interpolations(value))


def _python_cell(text: str) -> str:
    """A value of one of the network's keys, as Python source code."""
    try:
        return repr(json.loads(text))
    except ValueError:
        return repr(text)


def _python_call(grid: Grid, nested: dict[str, str], in_memory: list[str], objective: dict[str, Any]) -> str:
    literals = objective.get("literals", {})
    swept = {}  # the entries of the call's first argument, as source code
    fixed = {}  # its keyword arguments, as source code
    for name, values in grid.items():
        if name in in_memory:
            continue
        is_estimators_data = name == "data" and objective["kind"] == "estimator" and len(values) == 1
        if name in literals and not is_estimators_data:
            swept[name] = f"[{', '.join(_literal(value, literals[name]) for value in values)}]"
        elif name in OPTION_DEFAULTS or name in TEXT_KEYS:
            fixed[spelt(name, objective)] = _python_value(name, values[0])
        else:
            swept[name] = repr(",".join(values))
    fixed |= {spelt(name, objective): text for name, text in nested.items()}
    fixed |= {name: name.removeprefix("params.") for name in in_memory}
    if "objective" in in_memory and objective.get("variable"):
        fixed["objective"] = objective["variable"]
    keywords = [
        f"{name}={value}" if name.isidentifier() else f"**{{{name!r}: {value}}}" for name, value in fixed.items()
    ]
    entries = ", ".join(f"{name!r}: {value}" for name, value in swept.items())
    arguments = ", ".join(["{" + entries + "}", *keywords])
    return f"run_sweep({arguments})"


def _python_value(name: str, text: str) -> str:
    """A run key's value as Python source code."""
    if name in TEXT_KEYS:
        return repr(text)
    if text.startswith("["):
        return repr(json.loads(text) if text.startswith('["') else text[1:-1].split(","))
    if text in ("true", "false"):
        return text.title()
    return text if re.fullmatch(NUMBER, text) else repr(text)
