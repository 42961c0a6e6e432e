"""Pickling a user's code with what its modules hold now, which a worker's own import of them would not give."""

import argparse
import enum
import functools
import importlib
import inspect
import io
import os
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import cloudpickle

from experiments.objectives.user_code.fingerprint import fingerprint, nested_code
from experiments.objectives.user_code.module_snapshot import ModuleSnapshot, is_librarys_own, is_users_class
from experiments.objectives.user_code.source_values import can_compute
from mlpcore.errors import InputError

CACHED = type(functools.cache(len))
MAX_DEPTH = 4  # of objects within objects that cannot be pickled

Attribute = tuple[Any, str, Any]  # its owner, its name and its value


def dumps(value: Any, snapshot: ModuleSnapshot) -> bytes:
    """Pickle `value` and the variables of the loaded modules of `snapshot`."""
    modules = snapshot.loaded()
    attributes: list[Attribute] = []
    for module in modules:
        text = snapshot.modules[module.__name__].text
        _refuse_if_edited(module, text)
        _refuse_if_given_from_outside(module, text)
        attributes += _sendable(_attributes(module, module.__name__))
    file = io.BytesIO()
    pickler = _Pickler(file, [sys.modules["__main__"], *modules])
    pickler.dump((value, attributes))
    pickler.dump(dict(pickler.of_main))
    return file.getvalue()


def loads(content: bytes) -> Any:
    """The value that `dumps` was given. This process's modules take the variables that came with it."""
    unpickler = pickle.Unpickler(io.BytesIO(content))
    value, attributes = unpickler.load()
    for owner, name, attribute in attributes:
        if isinstance(owner, dict):
            owner[name] = attribute
        else:
            (setattr if isinstance(owner, type) else object.__setattr__)(owner, name, attribute)  # it may be frozen
    vars(sys.modules["__main__"]).update(unpickler.load())  # multiprocessing looks them up there, by name
    return value


class _Call:
    """Unpickles as what the function returns in the worker."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self.call = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self.call


def _globals_of(name: str) -> dict[str, Any]:
    return vars(importlib.import_module(name))


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """A function of one of `modules` keeps that module's globals, where cloudpickle would give it a copy.

    Attributes:
        of_main: the functions and classes of the script or notebook that have been pickled, by name.
    """

    def __init__(self, file: Any, modules: list[ModuleType]) -> None:
        super().__init__(file)
        self.globals_ref.update({id(vars(module)): _Call(_globals_of, module.__name__) for module in modules})
        self.of_main: dict[str, Any] = {}

    def reducer_override(self, value: Any) -> Any:
        name = value.__qualname__ if isinstance(value, (FunctionType, type, CACHED)) else ""
        if name and vars(sys.modules["__main__"]).get(name) is value:
            self.of_main[name] = value
        if isinstance(value, CACHED) and (value.__module__ == "__main__" or "<" in name):  # no import would find it
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _attributes(owner: Any, module_name: str) -> Iterator[Attribute]:
    """The variables of a module or a class, with those of the classes and the defaults of the functions in it."""
    prefix = f"{owner.__qualname__}." if isinstance(owner, type) else ""
    for name, value in list(vars(owner).items()):
        is_defined_here = isinstance(value, FunctionType | type) and (
            (value.__module__, value.__qualname__) == (module_name, prefix + name)
        )
        if is_defined_here and isinstance(value, FunctionType):
            yield from ((value, part, getattr(value, part)) for part in ("__defaults__", "__kwdefaults__"))
        elif is_defined_here:
            yield from () if issubclass(value, enum.Enum) else _attributes(value, module_name)
        elif not name.startswith("_" if prefix else "__"):
            is_descriptor = prefix and hasattr(value, "__get__") and not isinstance(value, FunctionType)
            yield from () if is_descriptor or is_librarys_own(value) else [(owner, name, value)]


def _sendable(attributes: Iterable[Attribute], depth: int = 0) -> Iterator[Attribute]:
    """Those that can be pickled. The worker's import makes the others again, and they take what parts can be sent."""
    for owner, name, value in attributes:
        if _can_be_pickled(value):
            yield owner, name, value
        elif depth < MAX_DEPTH and (parts := _parts(value)):
            in_worker = _Call(_get, owner, name)
            yield from _sendable(((in_worker, key, part) for key, part in parts.items()), depth + 1)


def _parts(value: Any) -> dict[Any, Any]:
    if isinstance(value, dict):
        return value
    is_users = isinstance(value, SimpleNamespace | argparse.Namespace) or is_users_class(type(value))
    return getattr(value, "__dict__", {}) if is_users and not isinstance(value, type) else {}


def _get(owner: Any, name: Any) -> Any:
    return owner[name] if isinstance(owner, dict) else getattr(owner, name)


def _can_be_pickled(value: Any) -> bool:
    try:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            cloudpickle.dump(value, nowhere)
    except Exception:
        return False
    return True


def _refuse_if_given_from_outside(module: ModuleType, text: bytes) -> None:
    """A variable that cannot be pickled must be one that the module makes itself."""
    for name, value in list(vars(module).items()):
        if not name.startswith("__") and not _can_be_pickled(value) and not can_compute(name, text):
            raise TypeError(f"{module.__name__}.{name} cannot be pickled")


def _refuse_if_edited(module: ModuleType, text: bytes) -> None:
    """Workers import the file's code, so that must be the code which this process runs."""
    if type(module.__loader__) is not SourceFileLoader:  # an import hook may rewrite the code
        return
    in_file = set()
    with suppress(SyntaxError):
        in_file = {_summary(code) for code in nested_code(compile(text, "", "exec", dont_inherit=True))}
    classes = [value for value in vars(module).values() if isinstance(value, type)]
    for value in [member for owner in (module, *classes) for member in vars(owner).values()]:
        function = inspect.unwrap(value) if inspect.getattr_static(value, "__wrapped__", None) else value
        code = function.__code__ if isinstance(function, FunctionType) else None
        if code and code.co_filename == module.__file__ and _summary(code) not in in_file:
            raise InputError(
                f"{module.__file__} was edited after it was imported, so workers would run another {code.co_name} "
                "than this process does.\n"
                "Reload the module or restart Python, or use n_jobs=1 without timeout or max_time."
            )


def _summary(code: CodeType) -> str:
    return fingerprint(code, ModuleSnapshot())
