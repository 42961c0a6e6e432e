"""Hydra's override grammar: what was typed, made safe to parse, and parsed into values."""

import math
import re
from pathlib import Path
from typing import Any, NamedTuple

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from experiments.core.limits import check_trials
from experiments.core.options import RUN_KEYS
from experiments.core.plan import Interval
from experiments.objectives.mlp.objective import Mlp
from mlpcore.errors import InputError

TEXT_KEYS = ("data", "test_data", "results", "name", "label", "group", "question", "objective", "version")
QUOTED = r""""([^"\\]|\\.)*"|'([^'\\]|\\.)*'"""


class Assignment(NamedTuple):
    name: str
    value: Any  # if it is swept, a list of values or an Interval
    swept: bool = False


def quoted(text: str) -> str:
    return (
        text if re.fullmatch(r"[A-Za-z_/][\w./-]*", text, re.ASCII) else QuotedString(text, Quote.double).with_quotes()
    )


def literal(argument: str) -> str:
    """Quote paths and names, which Hydra would trip over (#, accents) or take for numbers (name=1.10)."""
    key, _, value = argument.partition("=")
    name = key.lstrip("+")
    if name not in TEXT_KEYS or value in ("", "null") or re.fullmatch(r"choice\(.*\)", value):
        return argument
    if re.fullmatch(QUOTED, value) or (name == "data" and value.startswith(("'", '"'))):
        return f"{key}={uninterpolated(name, value)}"
    several = name == "data" and not Path(value).expanduser().exists()
    return f"{key}={','.join(_text(name, part) for part in (value.split(',') if several else [value]))}"


def _text(name: str, text: str) -> str:
    return f'"{text}"' if text.casefold() == "null" else quoted(uninterpolated(name, text))


def uninterpolated(name: str, text: str) -> str:
    """In a question or a column's name, ${price} is text. ${lr} and ${now:%Y} are still filled in."""
    known = "|".join([*Mlp.defaults, *RUN_KEYS])
    unknown = rf"(?<!\\)\$\{{(?!({known})\}}|(now|hydra|oc\.\w+):)"
    return re.sub(unknown, r"\\${", text) if name in ("question", "label", "group") else text


def assignment(argument: str, loader: Any = None) -> Assignment:
    override = parse(argument, loader)
    if override.is_delete() and override.key_or_group in ("recipe", "study"):
        return Assignment(override.key_or_group, None)
    if override.is_delete():
        raise InputError(f"{argument} would delete a key, and every key needs a value. Give it one, or leave it out.")
    swept = override.is_sweep_override()
    return Assignment(override.key_or_group, swept_values(override) if swept else override.value(), swept)


def parse(argument: str, loader: Any = None) -> Override:
    try:
        return OverridesParser.create(loader).parse_overrides([argument])[0]
    except HydraException as error:
        raise InputError(
            f"Cannot understand {argument!r}: {str(error).splitlines()[0]}\n"
            "Write key=value or key=a,b with no spaces, and quote any other text: 'key=\"some text\"'."
        ) from None


def swept_values(override: Override) -> list[Any] | Interval:
    sweep: Any = override.value()
    if override.is_interval_sweep():
        whole = isinstance(sweep.start, int) and isinstance(sweep.end, int)
        return Interval(sweep.start, sweep.end, "log" in sweep.tags, whole)
    if override.is_range_sweep():  # counted before it is listed
        if not sweep.step or not math.isfinite(steps := (sweep.stop - sweep.start) / sweep.step):
            raise InputError(f"{override.input_line} never ends. Give range() a step other than 0.")
        check_trials(math.ceil(steps))
    values = list(override.sweep_iterator())
    if not values:
        raise InputError(f"{override.input_line} gives no values. range(start, stop, step) ends before stop.")
    return list(map(_unquoted, values))


def _unquoted(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _unquoted(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_unquoted, value))
    return value.text if isinstance(value, QuotedString) else value
