"""Hydra's override grammar: what was typed, made safe to parse, and parsed into values."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from experiments.config.composing import KEYS
from experiments.core.limits import check_trials
from mlpcore.errors import InputError
from mlpcore.keys import as_text

TEXT_KEYS = ("data", "test_data", "results", "name", "label", "question")
QUOTED = r""""([^"\\]|\\.)*"|'([^'\\]|\\.)*'"""


@dataclass(frozen=True)
class Interval:
    low: float
    high: float
    log: bool
    whole: bool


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
        return f"{key}={_uninterpolated(name, value)}"
    several = name == "data" and not Path(value).expanduser().exists()
    return f"{key}={','.join(_text(name, part) for part in (value.split(',') if several else [value]))}"


def assignment(name: str, value: Any) -> str:
    """The override that gives a key this Python value."""
    return f"{name}={_text(name, value) if name in TEXT_KEYS and isinstance(value, str) else typed(value)}"


def _text(name: str, text: str) -> str:
    return f'"{text}"' if text.casefold() == "null" else quoted(_uninterpolated(name, text))


def _uninterpolated(name: str, text: str) -> str:
    """In a question or a column's name, ${price} is text. ${lr} and ${now:%Y} are still filled in."""
    known = "|".join(map(re.escape, KEYS))
    unknown = rf"(?<!\\)\$\{{(?!({known})\}}|(now|hydra|oc\.\w+):)"
    return re.sub(unknown, r"\\${", text) if name in ("question", "label") else text


def typed(value: Any) -> str:
    """A Python value in the override grammar."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return f"[{','.join(map(typed, value))}]"
    return quoted(str(value)) if isinstance(value, str | Path) else as_text(value)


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
    return [value.text if isinstance(value, QuotedString) else value for value in values]
