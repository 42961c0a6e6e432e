"""Reading which folders a user's code adds to `sys.path`, before that code has run."""

import ast
import os
import pathlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

ADDERS = ("path.insert", "path.append", "path.extend", "addsitedir")
# Only these are called, so that reading the code has no effect.
PATH_FUNCTIONS = frozenset({
    "str", "Path", "join", "joinpath", "dirname", "abspath", "realpath", "normpath", "resolve", "absolute",
    "expanduser", "as_posix", "with_name", "fspath", "getcwd", "cwd", "home", "getenv",
})  # fmt: skip
KNOWN = {**vars(os.path), "os": os, "path": os.path, "osp": os.path, "pathlib": pathlib, "Path": pathlib.Path}


def added_folders(tree: ast.AST, variables: dict[str, Any]) -> Iterator[str]:
    """Those that can be worked out from `variables`, from the code's assignments and with path functions."""
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)]
    added = [call.args[-1] for call in calls if call.args and ast.unparse(call.func).endswith(ADDERS)]
    if not added:
        return
    known = KNOWN | variables
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            known[node.targets[0].id] = _evaluate(node.value, known) or known.get(node.targets[0].id)
    for expression in added:
        for part in expression.elts if isinstance(expression, ast.List | ast.Tuple) else [expression]:
            if folder := _evaluate(part, known):
                yield str(pathlib.Path(folder).resolve())


def _evaluate(expression: ast.expr, variables: dict[str, Any]) -> str | pathlib.Path | None:
    called = [ast.unparse(node.func) for node in ast.walk(expression) if isinstance(node, ast.Call)]
    if all(name.rpartition(".")[2] in PATH_FUNCTIONS for name in called):
        with suppress(Exception):
            value = eval(compile(ast.Expression(expression), "", "eval"), variables)
            return value if isinstance(value, str | pathlib.Path) else None
    return None
