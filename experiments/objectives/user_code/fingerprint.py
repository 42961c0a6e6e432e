"""A digest of a Python object: its code, and the values that the code can reach.

A pickle would not do. It names a function without its body, and differs from one run to the next.
"""

import dis
import hashlib
import inspect
import logging
import sys
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from experiments.objectives.user_code.module_snapshot import ModuleSnapshot, is_users, parse, user_source_file
from experiments.objectives.user_code.source_values import values_not_in_source

ATOMS = (str, bytes, int, float, complex, bool, type(None), type(...))
# Python adds these attributes to a class. They say nothing of what the class does.
BOOKKEEPING = ("__dict__", "__weakref__", "__module__", "__firstlineno__", "__slotnames__", "_abc_impl")


def fingerprint(value: Any, snapshot: ModuleSnapshot) -> str:
    """32 hex digits that change whenever the object's code or data does.

    Args:
        value: any object, such as a function or an estimator.
        snapshot: gains each module of the user's that the object uses. `snapshot.digest` covers their source.

    Example:
        >>> fingerprint({1, 2}, ModuleSnapshot()) == fingerprint({2, 1}, ModuleSnapshot())
        True
        >>> fingerprint([1, 2], ModuleSnapshot()) == fingerprint([2, 1], ModuleSnapshot())
        False
    """
    hasher = _Hasher(snapshot)
    hasher.feed(value)
    return hasher.hash.hexdigest()[:32]


class _Hasher:
    """Hashes an object and all that it refers to. Stored trials are found by the hash, so its input must not change."""

    def __init__(self, snapshot: ModuleSnapshot) -> None:
        self.snapshot = snapshot
        self.hash = hashlib.sha256()
        # By id, each object's number in the order of visits. The object is kept too, so that its id is not reused.
        self.visited: dict[int, tuple[int, Any]] = {}

    def feed(self, value: Any) -> None:
        if type(value) in ATOMS:
            self.hash.update(f"{value!r},".encode(errors="replace"))
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            self.hash.update(f"{value.dtype}{value.shape}".encode())
            self.hash.update(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
        elif id(value) in self.visited:
            self.feed(self.visited[id(value)][0])
        else:
            if type(value) is not tuple:  # two equal tuples may or may not be one object, which must not matter
                self.visited[id(value)] = len(self.visited), value
            self.hash.update(f"{type(value).__name__}(".encode())
            for part in self._parts(value):
                self.feed(part)
            self.hash.update(b")")

    def _parts(self, value: Any) -> Iterator[Any]:
        """The objects that determine what `value` is or does."""
        if type(value) in (list, tuple):
            yield from value
        elif type(value) is dict:
            yield from value.items()
        elif isinstance(value, set | frozenset):
            yield from sorted(fingerprint(member, self.snapshot) for member in value)
        elif isinstance(value, ModuleType):
            yield from self._of_module(value)
        elif isinstance(value, type):
            yield from self._of_class(value)
        elif isinstance(value, FunctionType):
            yield from self._of_function(value)
        elif isinstance(value, CodeType):
            yield from (value.co_code, value.co_consts, value.co_names, value.co_varnames, value.co_exceptiontable)
        elif isinstance(value, MethodType):
            yield from (value.__func__, value.__self__)
        elif isinstance(value, property):
            yield from (value.fget, value.fset)
        elif wrapped := inspect.getattr_static(value, "__wrapped__", None) and value.__wrapped__:
            yield wrapped  # a cached or compiled function, or a static method
        elif (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
            yield from (str(value.dtype), value.detach().cpu().to_dense().double().numpy())
        elif not isinstance(value, logging.Logger):
            yield from _pickled_state(value)

    def _of_module(self, module: ModuleType) -> Iterator[Any]:
        yield module.__name__
        if self._add_to_snapshot(module):
            yield {name: value for name, value in vars(module).items() if not name.startswith("__")}

    def _of_class(self, cls: type) -> Iterator[Any]:
        yield cls.__qualname__
        if self._is_user_defined(cls):
            yield cls.__bases__
            yield {name: value for name, value in vars(cls).items() if name not in BOOKKEEPING}
        else:
            yield cls.__module__

    def _of_function(self, function: FunctionType) -> Iterator[Any]:
        yield function.__qualname__
        own = self._is_user_defined(function) and is_users(function.__code__.co_filename)
        # The closure of a library's decorator counts too, since it holds the user's function.
        if own or "<locals>" in function.__code__.co_qualname:
            yield from (_cell_contents(cell) for cell in function.__closure__ or ())
        if not own:
            yield function.__module__
            return
        yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
        if "path" in (used := names_used(function.__code__)):
            with suppress(OSError):
                source = textwrap.dedent(inspect.getsource(function.__code__))
                self.snapshot.search_added_folders(parse(source), function.__globals__)
        for instruction in _instructions(function.__code__):
            if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME") and instruction.argval in function.__globals__:
                yield function.__globals__[instruction.argval]
            elif instruction.opname == "IMPORT_NAME":
                imported = instruction.argval
                yield from self._of_import(imported, used)
            elif instruction.opname == "IMPORT_FROM":
                yield from self._of_import(f"{imported}.{instruction.argval}", used)

    def _of_import(self, name: str, used: set[str]) -> Iterator[Any]:
        """An import inside a function counts by its source, and by what loaded modules hold beyond their source."""
        self.snapshot.follow(name)
        reached = ModuleSnapshot()
        reached.follow(name)
        for module in reached.loaded():
            yield from values_not_in_source(vars(module), parse(reached.modules[module.__name__].text), used)

    def _is_user_defined(self, defined: Any) -> bool:
        """Whether the user wrote this function or class. If it is pickled by name, its module joins the snapshot."""
        module = sys.modules.get(defined.__module__)
        if module is None or module.__name__ == "__main__":
            return True
        is_pickled_by_value = "<" in defined.__qualname__  # it is a <lambda>, or one of a function's <locals>
        return bool(user_source_file(module)) if is_pickled_by_value else self._add_to_snapshot(module)

    def _add_to_snapshot(self, module: ModuleType) -> bool:
        """Add a module and its parent packages to the snapshot, if it is the user's. Returns whether it is."""
        if module.__name__ == "__main__" or not (file := user_source_file(module)):
            return False
        if package := sys.modules.get(module.__name__.rpartition(".")[0]):
            self._add_to_snapshot(package)
        self.snapshot.add(module.__name__, file)
        return True


def _pickled_state(value: Any) -> Iterator[Any]:
    """What a pickle would hold. An object that has none, such as an open file, counts by its type alone."""
    try:
        reduced = value.__reduce_ex__(4)
    except Exception:
        return
    parts = [reduced] if isinstance(reduced, str) else reduced
    for part in parts:
        yield list(part) if isinstance(part, Iterator) else part


def names_used(code: CodeType) -> set[str]:
    """The names of the globals, attributes and modules that the code mentions."""
    return {name for part in nested_code(code) for name in part.co_names}


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    for part in nested_code(code):
        yield from dis.get_instructions(part)


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """The code, and that of each function, class and comprehension in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def _cell_contents(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # not yet assigned
        return None
