"""Fitting a sweep's `when` and `skip` to the values of a suggested command, which is refused if they name others."""

from collections.abc import Mapping
from graphlib import TopologicalSorter
from typing import Any

from experiments.core.key_rules import as_list
from experiments.core.plain_values import as_typed
from experiments.findings.command_syntax import Grid
from mlpcore.keys import as_text

Rule = Mapping[str, Any]  # as config.yaml has it: for each key, one value or a list of them


def fitted_when(when: Mapping[str, Rule], values: Grid) -> tuple[dict[str, Grid], list[str]]:
    """The conditions that still decide something where the keys have these `values`, and the keys that never apply.

    >>> when = {"momentum": {"optim": "sgd"}, "beta": {"optim": ["adam", "adamw"]}}
    >>> fitted_when(when, {"optim": ["adam"]}), fitted_when(when, {"optim": ["adam", "lion"]})
    (({}, ['momentum']), ({'beta': {'optim': ['adam']}}, ['momentum']))
    """
    kept: dict[str, Grid] = {}
    never: list[str] = []
    for key in filter(when.__contains__, TopologicalSorter(when).static_order()):
        match = _match(when[key], values, never, kept)
        if match is None:
            never.append(key)
        elif match:
            kept[key] = match
    return kept, never


def fitted_skip(skip: list[Rule], values: Grid, never: list[str], when: Mapping[str, Grid]) -> list[Grid]:
    """The exclusions that still exclude something. `when` and `never` are what `fitted_when` gave."""
    return [match for rule in skip if (match := _match(rule, values, never, when))]


def _match(rule: Rule, values: Grid, never: list[str], when: Mapping[str, Grid]) -> Grid | None:
    """The rule without the values that are gone, nor the keys for which it always holds. None if it never holds."""
    match = {}
    for key in (key for key in rule if key in values or key in never):
        present = [] if key in never else list(dict.fromkeys(values[key]))
        named = [text for text in present if any(_is(text, value) for value in [rule[key], *as_list(rule[key])])]
        if not named:
            return None
        if named != present or key in when:
            match[key] = named
    return match


def _is(text: str, value: Any) -> bool:
    """Whether a table's cell shows this value."""
    if type(value) in (int, float):
        try:
            return float(text) == float(value) or text == as_text(value)
        except ValueError:
            return False
    return text in (value, as_typed(value))
