"""Telling the values that a module's source fixes from those that are computed, or were changed after its import.

A digest of the source covers only the first kind.
"""

import ast
import inspect
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import Any

from experiments.core.plain_values import is_plain
from experiments.objectives.user_code.module_snapshot import ModuleSnapshot, parse

# The parts of an expression that add nothing to what its operands hold.
SYNTAX = (
    ast.Constant, ast.Tuple, ast.List, ast.Set, ast.Dict, ast.UnaryOp, ast.BinOp, ast.keyword, ast.Call,
    ast.operator, ast.unaryop, ast.expr_context,
)  # fmt: skip
PURE_LIBRARIES = ("sklearn", "imblearn", "xgboost", "lightgbm", "pathlib")  # what they build depends on arguments only


def computed_defaults(target: Any, snapshot: ModuleSnapshot) -> set[str]:
    """The parameters of a function whose defaults its source does not fix, as in `epochs=CONFIG["epochs"]`."""
    if isinstance(target, partial):
        return set(target.keywords) | computed_defaults(target.func, snapshot)
    parameters = inspect.signature(target).parameters.values()
    names = {one.name for one in parameters if one.default is not one.empty}
    function = inspect.unwrap(target if inspect.isroutine(inspect.unwrap(target)) else type(target).__call__)
    if not (code := getattr(function, "__code__", None)):
        return names
    texts = [module.text for module in snapshot.modules.values() if module.path == Path(code.co_filename)]
    if not texts:
        return set()  # it is a library's
    tree = parse(texts[0])
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.Lambda) and _first_line(node) == code.co_firstlineno:
            positional = [*node.args.posonlyargs, *node.args.args]
            written = [*zip(positional[::-1], node.args.defaults[::-1], strict=False)]
            written += [pair for pair in zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True) if pair[1]]  # type: ignore[misc]
            return names - {one.arg for one, default in written if _is_fixed(default, tree, function.__globals__)}
    return names


def is_fixed_by_source(name: str, text: bytes, namespace: Mapping[str, Any]) -> bool:
    """Whether a module's source alone decides its variable `name`."""
    return _is_fixed(ast.Name(name), parse(text), namespace)


def can_compute(name: str, text: bytes) -> bool:
    """Whether a module's own code can give its variable `name` anything but a constant."""
    tree = parse(text)
    n_bindings = 0
    for node in ast.walk(tree):
        if isinstance(node, ast.alias):
            n_bindings += (node.asname or node.name).partition(".")[0] in (name, "*")
        elif isinstance(node, ast.Name):
            n_bindings += node.id == name and isinstance(node.ctx, ast.Store)
        else:
            n_bindings += getattr(node, "name", None) == name
    return n_bindings > isinstance(_assigned(name, tree), ast.Constant)


def values_not_in_source(
    namespace: Mapping[str, Any], tree: ast.Module | ast.ClassDef, used: Collection[str]
) -> Iterator[tuple[str, Any]]:
    """The variables of a loaded module or class that may differ from what importing it again would give.

    Of the computed ones, those count that are plain or whose names are `used`.
    """
    definitions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    imported = {node.asname or node.name for node in ast.walk(tree) if isinstance(node, ast.alias)}
    for name, value in list(namespace.items()):
        if name.startswith("__") or inspect.ismodule(value):
            continue
        if definition := definitions.get(name):
            if isinstance(value, type) and isinstance(definition, ast.ClassDef):
                yield from values_not_in_source(vars(value), definition, used)
            elif isinstance(value, FunctionType) and value.__module__ != namespace.get("__name__", value.__module__):
                yield name, value
        elif name in imported and callable(value):
            continue
        elif (name in used or is_plain(value)) and not _equals_literal(value, _assigned(name, tree)):
            yield name, value


def _is_fixed(node: ast.AST, tree: ast.Module, namespace: Mapping[str, Any]) -> bool:
    if isinstance(node, ast.Call) and not _is_pure(_named(node.func, namespace)):
        return False
    if not isinstance(node, ast.Name | ast.Attribute):
        parts = ast.iter_child_nodes(node)
        return isinstance(node, ast.Lambda) or (
            isinstance(node, SYNTAX) and all(_is_fixed(part, tree, namespace) for part in parts)
        )
    value, name = _named(node, namespace), node.id if isinstance(node, ast.Name) else node.attr
    if callable(value) and getattr(value, "__name__", None) == name:
        return True
    if isinstance(node, ast.Attribute) or not (assigned := _assigned(name, tree)):
        return False
    if is_plain(value):
        return _equals_literal(value, assigned)
    n_uses = sum(isinstance(other, ast.Name) and other.id == name for other in ast.walk(tree))
    return n_uses == 1 and _is_fixed(assigned, tree, namespace)  # any other use may change the object


def _is_pure(function: Any) -> bool:
    return function in (float, int, dict, tuple) or str(getattr(function, "__module__", "")).startswith(PURE_LIBRARIES)


def _named(node: ast.AST, namespace: Mapping[str, Any]) -> Any:
    """The object that a dotted name stands for, or None."""
    if isinstance(node, ast.Attribute):
        owner = _named(node.value, namespace)
        return getattr(owner, node.attr, None) if inspect.ismodule(owner) else None
    return {**namespace.get("__builtins__", {}), **namespace}.get(node.id) if isinstance(node, ast.Name) else None


def _assigned(name: str, tree: ast.Module | ast.ClassDef) -> ast.expr | None:
    """What the last plain assignment to `name` gives it."""
    for node in reversed(tree.body):
        if isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            if any(isinstance(target, ast.Name) and target.id == name for target in targets):
                return node.value
    return None


def _equals_literal(value: Any, node: ast.expr | None) -> bool:
    with suppress(ValueError, TypeError):
        return node is not None and repr(ast.literal_eval(node)) == repr(value)
    return False


def _first_line(node: ast.FunctionDef | ast.Lambda) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])
