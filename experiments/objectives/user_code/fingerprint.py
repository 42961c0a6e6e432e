"""A digest of a Python object: its code, and the values that the code can reach.

A pickle would not do. It names a function without its body, and differs from one run to the next.
"""

import dis
import hashlib
import inspect
import logging
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from experiments.objectives.user_code.module_snapshot import ModuleSnapshot, is_users, users_file

ATOMS = (str, bytes, int, float, complex, bool, type(None), type(...))
BOOKKEEPING = ("__dict__", "__weakref__", "__module__", "__firstlineno__", "__slotnames__", "_abc_impl")


def fingerprint(value: Any, snapshot: ModuleSnapshot) -> str:
    """The user's modules that it meets are added to `snapshot`, whose own digest covers them."""
    walk = _Walk(snapshot)
    walk.feed(value)
    return walk.hash.hexdigest()[:32]


class _Walk:
    def __init__(self, snapshot: ModuleSnapshot) -> None:
        self.snapshot, self.hash = snapshot, hashlib.sha256()
        self.seen: dict[int, tuple[int, Any]] = {}  # the object is kept, so that its id is not used again

    def feed(self, value: Any) -> None:
        if type(value) in ATOMS:
            self.hash.update(f"{value!r},".encode(errors="replace"))
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            self.hash.update(f"{value.dtype}{value.shape}".encode())
            self.hash.update(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
        elif id(value) in self.seen:
            self.feed(self.seen[id(value)][0])
        else:
            if type(value) is not tuple:  # Python shares equal tuples as it pleases
                self.seen[id(value)] = len(self.seen), value
            self.hash.update(f"{type(value).__name__}(".encode())
            for part in self._parts(value):
                self.feed(part)
            self.hash.update(b")")

    def _parts(self, value: Any) -> Iterator[Any]:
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
            yield from _state(value)

    def _of_module(self, module: ModuleType) -> Iterator[Any]:
        yield module.__name__
        if self._take(module):
            yield {name: value for name, value in vars(module).items() if not name.startswith("__")}

    def _of_class(self, kind: type) -> Iterator[Any]:
        yield kind.__qualname__
        if self._is_own(kind):
            yield kind.__bases__
            yield {name: value for name, value in vars(kind).items() if name not in BOOKKEEPING}
        else:
            yield kind.__module__

    def _of_function(self, function: FunctionType) -> Iterator[Any]:
        yield function.__qualname__
        own = self._is_own(function) and is_users(function.__code__.co_filename)
        if own or "<locals>" in function.__code__.co_qualname:  # a library's decorator holds the user's function
            yield from (_content(cell) for cell in function.__closure__ or ())
        if not own:
            yield function.__module__
            return
        yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
        for step in _instructions(function.__code__):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in function.__globals__:
                yield function.__globals__[step.argval]
            elif step.opname == "IMPORT_NAME":
                self.snapshot.follow(imported := step.argval)
            elif step.opname == "IMPORT_FROM":
                self.snapshot.follow(f"{imported}.{step.argval}")

    def _is_own(self, defined: Any) -> bool:
        """Whether the user wrote this function or class. One that travels by name takes its module along."""
        if (module := sys.modules.get(defined.__module__)) is None or module.__name__ == "__main__":
            return True
        return bool(users_file(module)) if "<" in defined.__qualname__ else self._take(module)

    def _take(self, module: ModuleType) -> bool:
        if module.__name__ == "__main__" or not (file := users_file(module)):
            return False
        if package := sys.modules.get(module.__name__.rpartition(".")[0]):
            self._take(package)
        self.snapshot.add(module.__name__, file)
        return True


def _state(value: Any) -> Iterator[Any]:
    """What a pickle would hold. An object that has none, such as an open file, counts by its type alone."""
    try:
        reduced = value.__reduce_ex__(4)
    except Exception:
        return
    for part in [reduced] if isinstance(reduced, str) else reduced:
        yield list(part) if isinstance(part, Iterator) else part


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _content(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # not yet assigned
        return None
