"""A suggested sweep, written as its user would write it: a command, or a call from Python."""

import json
import re
import shlex
from typing import Any

from experiments.core.options import OPTION_DEFAULTS

Grid = dict[str, list[str]]  # each key's values, as they stand in the tables
TEXTS = ("data", "label", "test_data", "results", "scheduler", "objective", "version", "metric", "group")


def spelt(grid: Grid, config: dict[str, Any]) -> str:
    """`config` is the sweep's config.yaml. Objects given from Python have no path, so their advice stays in Python."""
    objective = config["objective"]
    if config["in_memory"] or objective.get("python"):
        return _call(grid, config["in_memory"], objective)
    literals, spelling = objective.get("literals", {}), objective.get("spelling", {})
    words = []
    for name, values in grid.items():
        if name in literals:
            values = [_literal(value, literals[name]) for value in values]
        elif name in TEXTS:
            values = list(map(_quoted, values))
        words.append(f"{spelling.get(name, name)}={','.join(values)}")
    words += [f"{spelling[name]}=null" for name in objective.get("undone", ()) if name not in grid]
    return shlex.join([*config["program"], "-m", *words, *config.get("carried", ())])


def as_list(names: list[str]) -> str:
    """Columns' names as one value. Those that Hydra might trip over, or take for numbers, are quoted."""
    plain = all(re.fullmatch(r"(?!(null|true|false|inf|nan)$)[a-z_][\w.]*", name, re.ASCII | re.I) for name in names)
    return f"[{','.join(names)}]" if plain else json.dumps(names, ensure_ascii=False, separators=(",", ":"))


def _literal(text: str, known: dict[str, str]) -> str:
    """A new number is a float if the key's others were: a user's code may tell 1.0 from 1."""
    among_floats = not any(other.isdigit() for other in known)
    return known.get(text, f"{text}.0" if text.isdigit() and among_floats else text)


def _quoted(text: str) -> str:
    """The command quotes paths by itself, but would split one at a comma."""
    return '"' + text.replace('"', '\\"') + '"' if re.search(r"[,'\"]|^null$", text) else text


def _call(grid: Grid, in_memory: list[str], objective: dict[str, Any]) -> str:
    literals, swept, fixed = objective.get("literals", {}), {}, {}
    for name, values in grid.items():
        if name in in_memory:
            continue
        if name in literals and not (name == "data" and objective["kind"] == "estimator" and len(values) == 1):
            swept[name] = f"[{', '.join(_literal(value, literals[name]) for value in values)}]"
        elif name in OPTION_DEFAULTS or name in TEXTS:
            fixed[name] = _run_value(name, values[0])
        else:
            swept[name] = repr(",".join(values))
    fixed |= {name: name.removeprefix("params.") for name in in_memory}
    if "objective" in in_memory and objective.get("variable"):
        fixed["objective"] = objective["variable"]
    keywords = [
        f"{name}={value}" if name.isidentifier() else f"**{{{name!r}: {value}}}" for name, value in fixed.items()
    ]
    entries = ", ".join(f"{name!r}: {value}" for name, value in swept.items())
    return f"run_sweep({', '.join([f'{{{entries}}}', *keywords])})"


def _run_value(name: str, text: str) -> str:
    if name in TEXTS:
        return repr(text)
    if text.startswith("["):
        return repr(json.loads(text) if text.startswith('["') else text[1:-1].split(","))
    if text in ("true", "false"):
        return text.title()
    return text if re.fullmatch(r"-?[\d.]+(e[-+]\d+)?", text) else repr(text)
