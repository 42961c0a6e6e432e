"""Finding the objects that a user's code can change, and putting each back as it was."""

import argparse
import io
import operator
import random
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, MutableMapping
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from types import CellType, FunctionType, MemberDescriptorType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from experiments.objectives.user_code.fingerprint import ATOMS, names_used
from experiments.objectives.user_code.module_snapshot import (
    is_librarys_own,
    is_users_class,
    is_users_function,
    user_source_file,
)

MAX_BACKUP_BYTES = 2**21  # of all arrays together. The rest are made read-only instead
MAX_ITEMS = 500  # a longer container is data: only its length and its first items are watched
MAX_OBJECTS = 50_000
MODEL_METHODS = ("fit", "get_params", "state_dict", "tocsr")
RESOURCES = (io.IOBase, threading.Thread, threading.Condition, type(threading.Lock()), type(threading.RLock()))
CONTAINERS = (list, dict, set, deque, bytearray)
UNSET = object()


class SavedObjects:
    """The state of all that `code` and `arguments` reach, apart from libraries' own globals.

    A global or a closure's variable that is None or empty is taken for a cache or a log, and keeps what it gains.
    """

    def __init__(self, code: Iterable[Any], arguments: Iterable[Any]) -> None:
        self._undo: list[Callable[[], object]] = []
        self._variables: dict[tuple[int, str], tuple[Any, str, Any]] = {}  # each one's owner, name and value
        self._caches: dict[int, tuple[str, Any]] = {}
        self._large: list[Any] = []
        self._free_bytes = MAX_BACKUP_BYTES
        self._seen: dict[int, Any] = {}
        # Each object comes with whether it is, or is part of, an argument or a model. Breadth first, nearest first.
        self._queue: deque[tuple[Any, bool]] = deque()
        self._probes: list[Callable[[], int]] = []
        self._notes: list[str] = []
        self._follow(arguments, True)
        self.add(code)
        self._lock_large_arrays(False)

    def add(self, code: Iterable[Any]) -> None:
        """Save what these reach as well. Large arrays are read-only until the end of `restored`."""
        self._follow(code, False)
        while self._queue and len(self._seen) < MAX_OBJECTS:
            value, is_given = self._queue.popleft()
            if type(value) not in ATOMS and id(value) not in self._seen:
                self._seen[id(value)] = value
                self._save(value, is_given)
        self._caches = {key: cache for key, cache in self._caches.items() if key not in self._seen}
        self._large.sort(key=lambda array: array.base is not None)  # a view is writeable only after its base is
        self._lock_large_arrays(True)

    def outline(self) -> list[int]:
        """Numbers that change when a saved variable is set, or a saved container grows or shrinks."""
        return [probe() for probe in self._probes]

    @contextmanager
    def restored(self, notify: Callable[[str], None]) -> Iterator[None]:
        """After the block, the objects are as they were saved. `notify` is told of any that keeps a change."""
        self._lock_large_arrays(True)
        try:
            yield
        finally:
            self._lock_large_arrays(False)
            while self._notes:
                notify(self._notes.pop())
            for undo in self._undo:
                undo()
            filled = [self._caches.pop(key)[0] for key, (_, cache) in list(self._caches.items()) if len(cache)]
            for name in [*filled, *self._restore_variables()]:
                notify(
                    f"Your variable {name} carries data from one trial to the next. "
                    "Unless it is a cache or a log, make it inside the function."
                )

    def back_up_large_arrays(self) -> bool:
        """Let trials write to the large arrays from now on. Returns whether any was read-only until now."""
        large, self._large = self._large, []
        self._undo += [partial(np.copyto, array, array.copy()) for array in large]
        return bool(large)

    def _lock_large_arrays(self, locked: bool) -> None:
        for array in self._large:
            array.flags.writeable = not locked

    def _restore_variables(self) -> list[str]:
        """Returns the names of those that were None and have been set, which stay so."""
        changed = {key: saved for key, saved in self._variables.items() if _read(*saved[:2]) is not saved[2]}
        filled = [name for _, name, value in changed.values() if value is None]
        for key, (owner, name, value) in changed.items():
            if filled:  # the code that fills a cache runs once, and may set other variables too
                del self._variables[key]
            elif isinstance(owner, dict):
                owner[name] = value
            else:
                setattr(owner, "cell_contents" if isinstance(owner, CellType) else name, value)
        return filled

    def _follow(self, values: Iterable[Any], is_given: bool) -> None:
        self._queue.extend((value, is_given) for value in values)

    def _save_variable(self, owner: Any, name: str) -> None:
        if name.startswith("__") or (value := _read(owner, name)) is UNSET:
            return
        if (id(owner), name) in self._variables:
            return
        self._variables[id(owner), name] = owner, name, value
        self._probes.append(lambda: id(_read(owner, name)))
        if isinstance(value, CONTAINERS) and not value:
            self._caches[id(value)] = name, value
        else:
            self._follow([value], False)

    def _save(self, value: Any, is_given: bool) -> None:
        pandas, torch = sys.modules.get("pandas"), sys.modules.get("torch")
        if isinstance(value, ModuleType | type | FunctionType | MethodType | partial | staticmethod | classmethod):
            self._save_code(value)
        elif isinstance(value, np.ndarray):
            self._save_array(value)
        elif pandas and isinstance(value, pandas.DataFrame | pandas.Series):
            self._undo.append(partial(_restore_table, value, _copy_table(value)))
        elif torch and isinstance(value, torch.Tensor):
            if value.is_leaf and (value.requires_grad or value.numel() * value.element_size() <= MAX_BACKUP_BYTES):
                with suppress(RuntimeError, ValueError):  # a lazy layer has no numbers yet, or the device is full
                    self._undo.append(partial(_restore_tensor, value, value.detach().clone(), value.grad))
        elif isinstance(value, np.random.Generator):
            self._undo.append(partial(setattr, value.bit_generator, "state", value.bit_generator.state))
        elif isinstance(value, np.random.RandomState):
            self._undo.append(partial(value.set_state, value.get_state(legacy=False)))
        elif type(value) is random.Random:
            self._undo.append(partial(value.setstate, value.getstate()))
        elif isinstance(value, Iterator) and not is_users_class(type(value)):
            if is_given and not isinstance(value, io.IOBase):
                self._notes.append(
                    f"Your code is given an iterator ({type(value).__name__}), and each trial gets only what "
                    "earlier ones left in it. Give a list instead."
                )
        else:
            if isinstance(value, CONTAINERS) and not is_librarys_own(value):
                contents = dict(value) if isinstance(value, dict) else list(value)
                self._undo.append(partial(_restore_container, value, contents))
                self._probes.append(value.__len__)
            if isinstance(value, (*CONTAINERS, tuple)) and len(value) <= MAX_ITEMS:
                self._follow(value.values() if isinstance(value, dict) else value, is_given)
            self._save_instance(value, is_given)

    def _save_code(self, code: Any) -> None:
        if isinstance(code, ModuleType | type):
            if is_users_class(code) if isinstance(code, type) else user_source_file(code):
                for name in list(vars(code)):
                    self._save_variable(code if isinstance(code, type) else vars(code), name)
                self._follow(code.__bases__ if isinstance(code, type) else (), False)
        elif isinstance(code, partial):
            self._follow([code.func, code.args, code.keywords], True)
        elif isinstance(code, MethodType):
            self._follow([code.__func__, code.__self__], False)
        elif isinstance(code, FunctionType) and is_users_function(code):
            self._follow([code.__defaults__, code.__kwdefaults__, vars(code)], True)
            for name, cell in zip(code.__code__.co_freevars, code.__closure__ or (), strict=True):
                self._save_variable(cell, name)
            for name in names_used(code.__code__):
                self._save_variable(code.__globals__, name)
                self._follow([sys.modules.get(name)], False)  # it may be imported inside the function
        else:
            self._follow([getattr(code, "__wrapped__", None)], False)

    def _save_array(self, array: Any) -> None:
        if not array.flags.writeable or isinstance(array, np.memmap):
            return
        if array.nbytes <= self._free_bytes:
            self._free_bytes -= array.nbytes
            self._undo.append(partial(_restore_array, array, array.copy()))
            return
        with suppress(ValueError):
            array.flags.writeable = True  # this fails for borrowed memory, which could not be unlocked again
            self._large.append(array)

    def _save_instance(self, value: Any, is_given: bool) -> None:
        """A library's object is left alone unless it is an argument, a model or a config: it may be a client."""
        cls = type(value)
        attributes = vars(value) if cls.__dictoffset__ else {}
        self._follow([cls, attributes.get("__wrapped__")], False)
        is_config = isinstance(value, MutableMapping) and not is_librarys_own(value)
        is_given = is_given or is_config or any(hasattr(cls, method) for method in MODEL_METHODS)
        if not (is_users_class(cls) or isinstance(value, SimpleNamespace | argparse.Namespace)):
            is_pythons = cls.__module__.partition(".")[0] in sys.stdlib_module_names
            if is_pythons or not is_given or any(isinstance(part, RESOURCES) for part in attributes.values()):
                return
        self._follow([attributes], is_given)
        slots = [slot for base in cls.__mro__ if "__slots__" in vars(base) for slot in vars(base).values()]
        for slot in slots:
            if isinstance(slot, MemberDescriptorType):
                with suppress(AttributeError):  # it has no value yet
                    self._undo.append(partial(slot.__set__, value, slot.__get__(value)))
                    self._follow([slot.__get__(value)], is_given)


def _read(owner: Any, name: str) -> Any:
    """A variable of a closure's cell, a module's namespace or a class."""
    if not isinstance(owner, CellType):
        return (owner if isinstance(owner, dict) else vars(owner)).get(name, UNSET)
    try:
        return owner.cell_contents
    except ValueError:  # not yet assigned
        return UNSET


def _restore_container(container: Any, saved: Any) -> None:
    pairs = [(container, saved), (container.values(), saved.values())] if type(saved) is dict else [(container, saved)]
    if len(container) == len(saved) and all(all(map(operator.is_, islice(a, MAX_ITEMS), b)) for a, b in pairs):
        return
    container.clear()
    if isinstance(container, dict):
        for key, value in saved.items():
            container[key] = value
    else:
        (container.update if isinstance(container, set) else container.extend)(saved)


def _restore_array(array: Any, saved: Any) -> None:
    if array.flags.writeable:
        if array.shape != saved.shape:
            array.resize(saved.shape, refcheck=False)
        array[...] = saved


def _copy_table(table: Any) -> Any:
    """pandas 3 copies on write. In pandas 2, a change to a shallow copy reaches the original."""
    return table.copy(deep=sys.modules["pandas"].__version__.startswith("2."))


def _restore_table(table: Any, saved: Any) -> None:
    type(table).__init__(table, _copy_table(saved))


def _restore_tensor(tensor: Any, saved: Any, gradient: Any) -> None:
    tensor.grad = None
    tensor.data = saved.clone()
    tensor.grad = gradient
