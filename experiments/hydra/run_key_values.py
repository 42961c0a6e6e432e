"""Reading the run keys whose values name other keys or several scores, such as `when`, `first` and `metric`."""

from collections.abc import Callable
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import Any

from experiments.core import shell
from experiments.core.conditions import Conditions, Match
from experiments.core.key_rules import NAMES, as_list
from experiments.core.parameters import Parameters
from experiments.core.plain_values import is_plain
from experiments.core.run_keys import RUN_KEYS, SAMPLER, Options
from experiments.core.space import Interval, Space
from experiments.core.trial import Settings
from mlpcore.errors import InputError, did_you_mean
from mlpcore.keys import canonical


def options_of(given: Settings, has_sampler: bool) -> tuple[Options, dict[str, bool | None]]:
    """The run keys with the first metric alone, and each further metric with its entry of `minimize`."""
    names, directions = as_list(given.get("metric")), as_list(given.get("minimize"))
    if directions == [None]:
        directions *= len(names)
    if not names or len(directions) != len(names) or len(set(map(str, names))) < len(names):
        raise InputError(
            "metric needs different names, and minimize one value for each: "
            f"{shell.join(['metric=[acc,ms]', 'minimize=[false,true]'])}."
        )
    options = Options(**given | {"metric": names[0], "minimize": directions[0]})
    if options.seeds == "auto" and options.compute and options.search != "bayes":
        raise InputError("compute and seeds=auto both say when a search ends. Leave out one, or use search=bayes.")
    if options.search == SAMPLER and not has_sampler:
        raise InputError("An Optuna sampler is given from Python, as in run_sweep(grid, search=CmaEsSampler()).")
    others = [canonical(RUN_KEYS["metric"], name) for name in names[1:]]
    others_minimize = [canonical(RUN_KEYS["minimize"], direction) for direction in directions[1:]]
    return options, dict(zip(NAMES.parse(others), others_minimize, strict=True))


def with_table_spelling(options: Options, key: Callable[[str], str]) -> Options:
    """Write each key that a run key names as the tables do. `key` does that for one, and refuses an unknown one."""

    def respelt(values: dict[str, Any]) -> dict[str, Any]:
        return {key(name): value for name, value in values.items()}

    return replace(
        options,
        zip=options.zip and tuple(dict.fromkeys(map(key, options.zip))),
        across=options.across and key(options.across),
        compare=options.compare and key(options.compare),
        first=tuple(map(respelt, options.first)),
        skip=tuple(map(respelt, options.skip)),
        when=options.when and {key(name): respelt(needs) for name, needs in options.when.items()},
    )


def conditions_of(options: Options, space: Space, parameters: Parameters, unswept: Settings) -> Conditions:
    """The checked conditions and exclusions. `unswept` has the value of each key that is not swept."""

    def match(rule: dict[str, Any], run_key: str) -> Match:
        return {key: _wanted(key, values, run_key, space, parameters) for key, values in rule.items()}

    when = {key: match(needs, "when") for key, needs in (options.when or {}).items()}
    skip = [match(rule, "skip") for rule in options.skip]
    if barred := [key for key in when if key in (*RUN_KEYS, *space.zipped, *space.config_groups)]:
        raise InputError(f"when cannot switch off {barred[0]}, as it is a run key, a zipped key or a config group.")
    try:
        order = [key for key in TopologicalSorter(when).static_order() if key in when]
    except CycleError as error:
        raise InputError(f"In when, {error.args[1][0]} depends on itself. Make it depend on other keys.") from None
    named = {key for rule in (*when.values(), *skip) for key in rule} - space.values.keys()
    if run_keys := sorted(named & RUN_KEYS.keys()):
        raise InputError(f"when and skip cannot depend on the run key {run_keys[0]}. Name a key that is swept.")
    fixed = {key: parameters.canonical(key, unswept[key]) for key in named if key in unswept}
    return Conditions({key: when[key] for key in order}, skip, fixed)


def check_named_keys(options: Options, space: Space) -> None:
    """Refuse `across` or `compare` unless it names a key with a list of values."""
    for run_key, key in (("across", options.across), ("compare", options.compare)):
        if key and not isinstance(space.factors.get(key), list):
            raise InputError(f"{run_key}={key} needs a list of values that is not zipped. Give it one: {key}=a,b.")
    if options.across and options.across == options.compare:
        raise InputError(f"{options.across} cannot be both the problems and the methods. Give across another key.")


def _wanted(key: str, values: Any, run_key: str, space: Space, parameters: Parameters) -> list[Any]:
    """The values of `key` for which a rule holds. A list means any of its items, unless it is itself a swept value."""
    swept = space.values.get(key)
    if isinstance(swept, Interval) and not swept.whole:
        raise InputError(f"{run_key} cannot depend on {key}, whose values are drawn from an interval. List them.")
    levels = swept if isinstance(swept, list) else []
    is_one_value = any(isinstance(level, list | tuple) and list(level) == values for level in levels)
    listed = [values] if is_one_value else as_list(values)
    wanted = listed if key in space.config_groups else [parameters.canonical(key, value) for value in listed]
    wanted = [value if is_plain(value) or value in levels else _twin(value, levels) for value in wanted]
    if isinstance(swept, list) and (missing := [value for value in wanted if value not in swept]):
        text, known = parameters.format(missing[0]), list(map(parameters.format, swept))
        raise InputError(
            f"{run_key} names {key}={text}, which is not swept.{did_you_mean(text, known)}\n"
            f"The values of {key} are {', '.join(known)}."
        )
    return wanted


def _twin(value: Any, levels: list[Any]) -> Any:
    """The one level that is written like this object, as SVC() is where it is typed twice. Otherwise the object."""
    twins = [level for level in levels if type(level) is type(value) and repr(level) == repr(value)]
    return twins[0] if len(twins) == 1 else value
