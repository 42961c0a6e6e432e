"""Reading from a Python script's source how its argparse options are written."""

import ast
import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from experiments.objectives.user_code.module_snapshot import parse

SEVERAL = ("'+'", "'*'")  # values of nargs, besides a number


class Option(NamedTuple):
    """One option. `keywords` are those of its `add_argument`, as source code, or None if none was found."""

    flag: str
    keywords: dict[str, str] | None = None

    def words(self, value: Any) -> list[str]:
        """The arguments that give it this value.

        >>> Option("--augment", {"action": "'store_true'"}).words(False), Option("--augment").words(False)
        ([], ['--augment', 'false'])
        """
        if self.keywords is None:
            return [self.flag, as_word(value)]
        action, nargs = self.keywords.get("action", ""), self.keywords.get("nargs", "")
        if isinstance(value, bool):
            if action in ("'store_true'", "'store_false'"):
                return [self.flag] if value else []
            if action.endswith("BooleanOptionalAction"):
                return [self.flag if value else self.flag.replace("--", "--no-", 1)]
        if self.keywords.get("type") == "bool" and not value:  # bool("false") is True
            return [self.flag, ""]
        if isinstance(value, list | tuple) and (nargs in SEVERAL or nargs.isdigit()):
            return [self.flag, *map(as_word, value)]
        word = as_word(value)  # argparse would take -1e-05 for another option
        return [f"{self.flag}={word}"] if word.startswith("-") else [self.flag, word]


def as_word(value: Any) -> str:
    """Text as it is, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def declared_options(sources: Iterable[bytes]) -> dict[str, Option]:
    """The long options that the sources declare, by name. `--batch-size` is found under `batch_size` too."""
    options: dict[str, Any] = {}
    for node in (node for source in sources for node in ast.walk(parse(source))):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "add_argument":
            keywords = {str(keyword.arg): ast.unparse(keyword.value) for keyword in node.keywords}
            flags = [str(argument.value) for argument in node.args if isinstance(argument, ast.Constant)]
            options |= {flag[2:]: Option(flag, keywords) for flag in flags if flag.startswith("--")}
    return {name.replace("-", "_"): option for name, option in options.items()} | options
