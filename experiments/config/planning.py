"""From overrides to a checked plan, with nothing of Hydra left in it."""

import itertools
import math
import shlex
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.types import Override

from experiments.config.composing import KEYS, compose, resolve
from experiments.config.overrides import Interval, parse, swept_values
from experiments.core.limits import MAX_TRIALS, check_trials
from experiments.core.options import OPTION_DEFAULTS, Options
from mlpcore.errors import InputError, did_you_mean
from mlpcore.keys import canonical
from mlpcore.spec import DEFAULTS, Spec

WHOLE_KEYS = ("hidden", "epochs", "batch", "patience")


@dataclass(frozen=True)
class Plan:
    space: dict[str, list[Any] | Interval]  # the swept keys and config groups
    bases: dict[tuple[str, ...], dict[str, Any]]  # all values, for each choice of the swept groups
    seeds: list[int]
    options: Options
    command: str
    recipe: dict[str, Any]  # its name and what it sets, so that suggested commands can be short
    overridden: list[str]

    def spec(self, choice: dict[str, Any]) -> Spec:
        base = self.bases[tuple(self.groups(choice).values())]
        return spec_of(base | {name: value for name, value in choice.items() if name in KEYS})

    def groups(self, choice: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in choice.items() if name not in KEYS}

    @cached_property
    def configurations(self) -> list[tuple[dict[str, Any], Spec]]:
        """Every point of a grid, with its config groups. Of a search, just the ends of each range."""

        def telling(values: list[Any] | Interval) -> list[Any]:
            if isinstance(values, Interval):
                return [values.low, values.high]
            ordered = all(isinstance(value, int | float | tuple) for value in values)
            return [min(values), max(values)] if ordered and self.options.search != "grid" else values

        points = itertools.islice(itertools.product(*map(telling, self.space.values())), MAX_TRIALS)
        choices = (dict(zip(self.space, values, strict=True)) for values in points)
        return [(self.groups(choice), self.spec(choice)) for choice in choices]

    @property
    def specs(self) -> list[Spec]:
        return [spec for _, spec in self.configurations]


def spec_of(values: dict[str, Any]) -> Spec:
    return Spec(**{name: value for name, value in resolve(values).items() if name in DEFAULTS})


def options_of(values: dict[str, Any]) -> Options:
    for name in values:  # a recipe or a study can misspell a key too
        check_key(name, groups=())
    return Options(**{name: value for name, value in resolve(values).items() if name in OPTION_DEFAULTS})


def check_key(name: str, groups: tuple[str, ...]) -> None:
    if name not in KEYS and name not in groups:
        known = [*KEYS, *groups]
        raise InputError(f"There is no key {name}.{did_you_mean(name, known)}\nThe keys are {', '.join(known)}.")


def check_override(override: Override, loader: ConfigLoader) -> None:
    """Say in our words what Hydra would say at length, or, as for +lrr=0.1, not at all."""
    name = override.key_or_group
    if name.startswith(("hydra.", "hydra/")):
        return
    check_key(name, tuple(group for group in loader.list_groups("") if group != "hydra"))
    if name not in KEYS and not override.is_delete():
        known = loader.get_group_options(name)
        chosen = swept_values(override) if override.is_sweep_override() else [override.value()]
        for value in chosen if isinstance(chosen, list) else [chosen]:
            if value is not None and value not in known:
                raise InputError(
                    f"There is no {name} {value}.{did_you_mean(value, known)}\n{name} takes {', '.join(known)}."
                )


def make_plan(loader: ConfigLoader, arguments: list[str], command: str) -> Plan:
    given = [parse(argument, loader) for argument in arguments]
    for override in given:
        check_override(override, loader)
    chosen = {override.key_or_group: override for override in given if not override.is_hydra_override()}
    passed = [_line(override) for override in given if override.is_hydra_override()]

    def fixed() -> list[str]:
        return passed + [_line(override) for override in chosen.values() if not override.is_sweep_override()]

    values, study_grid, recipe_name = compose(loader, fixed())
    if study_grid:
        from_study = [parse(_grid_line(name, line), loader) for name, line in study_grid.items()]
        for override in from_study:
            check_override(override, loader)
        chosen = {override.key_or_group: override for override in from_study} | chosen
        values, _, recipe_name = compose(loader, fixed())
    space = {name: _values(override) for name, override in chosen.items() if override.is_sweep_override()}
    seeds = space.pop("seed", None)
    options = options_of(values)
    groups = {name: names for name, names in space.items() if name not in KEYS and isinstance(names, list)}
    bases: dict[tuple[str, ...], dict[str, Any]] = {}
    for names in itertools.product(*groups.values()):
        picks = [f"{chosen[group].get_key_element()}={name}" for group, name in zip(groups, names, strict=True)]
        bases[names] = compose(loader, fixed() + picks)[0] if picks else values
        options_of(bases[names])
    n_seeds = len(seeds) if isinstance(seeds, list) else 1 if options.seed is not None else options.seeds
    _check_size(space, options, n_seeds, arguments)
    if not isinstance(seeds, list):
        seeds = list(range(n_seeds)) if options.seed is None else [options.seed]
    recipe = {}
    if recipe_name and "recipe" not in space:
        recipe = {"name": recipe_name, "sets": spec_of(compose(loader, [f"recipe={recipe_name}"])[0]).changes()}
    return Plan(space, bases, seeds, options, command, recipe, list(chosen))


def _line(override: Override) -> str:
    return str(override.input_line)


def _grid_line(name: str, values: Any) -> str:
    if isinstance(values, list):
        raise InputError(
            f"The study gives {name} as a YAML list, which Hydra takes for one value.\n"
            f'Write it as on the command line: {name}: 1,2 or, for layers, hidden: "[64,32],[20]".'
        )
    return f"{name}={values}"


def _values(override: Override) -> list[Any] | Interval:
    name, values = override.key_or_group, swept_values(override)
    if name == "study" or (name in OPTION_DEFAULTS and (name != "seed" or isinstance(values, Interval))):
        hint = "For particular seeds, write seed=1,2,3." if "seed" in name else "Run the command once for each."
        raise InputError(f"{name} takes one value, and cannot be swept. {hint}")
    if isinstance(values, list):
        return list(dict.fromkeys(canonical(KEYS[name], value) if name in KEYS else value for value in values))
    for end in (values.low, values.high):
        canonical(KEYS[name], end)
    if values.low >= values.high or (values.log and values.low <= 0) or name == "data":
        raise InputError(
            f"{override.input_line}: an interval runs from a lower number to a higher, above 0 if it is log."
        )
    return replace(values, whole=values.whole or name in WHOLE_KEYS)


def _check_size(space: dict[str, list[Any] | Interval], options: Options, n_seeds: int, arguments: list[str]) -> None:
    if options.search != "grid":
        if not space:
            raise InputError(
                f"search={options.search} needs a range to search, such as 'lr=tag(log,interval(0.001,2))'."
            )
        check_trials(2 * options.budget + 5 * n_seeds)
    elif ranges := [name for name, values in space.items() if isinstance(values, Interval)]:
        others = [argument for argument in arguments if not argument.startswith("search=")]
        raise InputError(
            f"A grid cannot list every {ranges[0]} in an interval. Give its values, or search it:\n"
            f"python -m experiments.sweep -m search=tpe {shlex.join(others)}"
        )
    else:
        check_trials(n_seeds * math.prod(len(values) for values in space.values() if isinstance(values, list)))
