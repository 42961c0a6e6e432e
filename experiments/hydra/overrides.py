"""Parsing overrides such as lr=0.1,0.2 with Hydra's grammar, after quoting the text that it would misread."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from hydra.core.override_parser import overrides_parser
from hydra.core.override_parser.types import Glob, Override, Quote, QuotedString
from hydra.errors import HydraException

from experiments.core import shell
from experiments.core.limits import check_trials
from experiments.core.run_keys import RUN_KEYS
from experiments.core.space import Interval
from experiments.hydra.parser_workaround import repair_parser
from experiments.objectives.mlp.parameters import NETWORK_KEYS
from mlpcore.errors import InputError

TEXT_KEYS = ("data", "test_data", "results", "name", "label", "group", "question", "objective", "version", "study")
QUOTED = r""""([^"\\]|\\.)*"|'([^'\\]|\\.)*'"""
DELETED = object()  # the value of ~key

repair_parser()


class Assignment(NamedTuple):
    """A parsed override.

    Attributes:
        name: the key or config group.
        value: one value, or if it is swept a list of values or an `Interval`.
        swept: whether it gives several values.
        spelling: the name as it was typed, with any + or @package.
    """

    name: str
    value: Any
    swept: bool = False
    spelling: str = ""


def is_hydra_setting(argument: str) -> bool:
    """Whether an override configures Hydra itself."""
    return argument.lstrip("+~").startswith(("hydra.", "hydra/"))


def quoted(text: str) -> str:
    """The text as a value in an override. It gets quotes unless it is a plain word or path."""
    return (
        text if re.fullmatch(r"[A-Za-z_/][\w./-]*", text, re.ASCII) else QuotedString(text, Quote.double).with_quotes()
    )


def quote_text_values(argument: str) -> str:
    """Quote the value of a key in `TEXT_KEYS`, since Hydra refuses # and accents, and reads name=1.10 as a number."""
    key, _, value = argument.partition("=")
    name = key.lstrip("+")
    if name not in TEXT_KEYS or value in ("", "null") or re.fullmatch(r"choice\(.*\)", value):
        return argument
    if re.fullmatch(QUOTED, value) or (name == "data" and value.startswith(("'", '"'))):
        return f"{key}={escape_unknown_references(name, value)}"
    is_list = name in ("data", "study") and not Path(value).expanduser().exists()
    return f"{key}={','.join(_text(name, part) for part in (value.split(',') if is_list else [value]))}"


def _text(name: str, text: str) -> str:
    return f'"{text}"' if text.casefold() == "null" else quoted(escape_unknown_references(name, text))


def escape_unknown_references(name: str, text: str) -> str:
    """In a question or a column's name, keep ${price} as text. A key such as ${lr}, or ${now:%Y}, is still resolved."""
    known = "|".join([*NETWORK_KEYS, *RUN_KEYS])
    unknown = rf"(?<!\\)\$\{{(?!({known})\}}|(now|hydra|oc\.\w+):)"
    return re.sub(unknown, r"\\${", text) if name in ("question", "label", "group") else text


def to_assignment(argument: str, options_of: Callable[[str], list[str]]) -> Assignment:
    """Parse an override. `options_of` lists the files of a config group, which glob() chooses among.

    >>> to_assignment("hidden=range(10,40,10)", options_of=lambda group: []).value
    [10, 20, 30]
    """
    override = parse(argument)
    if override.is_sweep_override():
        value: Any = _swept_values(override, options_of)
    else:
        value = DELETED if override.is_delete() else override.value()
    return Assignment(override.key_or_group, value, override.is_sweep_override(), override.get_key_element())


def parse(argument: str) -> Override:
    try:
        return overrides_parser.OverridesParser.create().parse_overrides([argument])[0]
    except HydraException as error:
        raise InputError(
            f"Cannot understand {argument!r}: {str(error).splitlines()[0]}\n"
            "Write key=value or key=a,b with no spaces, and quote any other text: " + shell.quote('key="some text"')
        ) from None


def _swept_values(override: Override, options_of: Callable[[str], list[str]]) -> list[Any] | Interval:
    sweep: Any = override.value()
    line, name = override.input_line, override.key_or_group
    if isinstance(sweep, Glob):
        if not (options := sweep.filter(options_of(name))):
            raise InputError(f"{line} matches nothing. glob() chooses among the files of a config group.")
        return list(options)
    if sweep.tags - ({"log"} if override.is_interval_sweep() else set()):
        raise InputError(
            f"{line}: the only tag is log, and it takes an interval: {shell.quote('lr=tag(log,interval(0.001,1))')}."
        )
    if override.is_interval_sweep():
        whole = isinstance(sweep.start, int) and isinstance(sweep.end, int)
        return Interval(sweep.start, sweep.end, "log" in sweep.tags, whole)
    if override.is_range_sweep():  # count its values first, since listing them could fill the memory
        if not sweep.step or not math.isfinite(steps := (sweep.stop - sweep.start) / sweep.step):
            raise InputError(f"{line} never ends. Give range() a step other than 0.")
        check_trials(math.ceil(steps))
    if not (values := list(override.sweep_iterator())):
        raise InputError(f"{line} gives no values. range(start, stop, step) ends before stop.")
    return list(map(_unquoted, values))


def _unquoted(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _unquoted(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_unquoted, value))
    return value.text if isinstance(value, QuotedString) else value
