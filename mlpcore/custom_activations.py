"""A user's own activation function, given as FILE.py:NAME.

Loading one gives it an id, NAME@HASH, where the hash covers its code. Trials and saved networks hold only the id.
An id works only in a process that has loaded the same code, so opening a saved network never runs any.
"""

import ast
import hashlib
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from mlpcore.arrays import Array
from mlpcore.errors import InputError, did_you_mean

REFERENCE = re.compile(r".+\.py:\w+", re.IGNORECASE)
ID = re.compile(r"\w+@[0-9a-f]{16}")
SLOPE_SUFFIX = "_slope"
STEP = 1e-6  # of the central difference, relative to max(1, |z|)
# (20, 10) sums on which a function is checked. None is a round number, where a kink is likely to be.
SAMPLE = np.linspace(-8, 8, 200).reshape(20, 10) + np.pi / 1000


@dataclass(frozen=True)
class CustomActivation:
    """An elementwise function of a layer's sums.

    Attributes:
        function: takes (rows, nodes) sums, and returns the outputs.
        given_slope: its derivative, if the user wrote one.
    """

    function: Callable[[Array], Any]
    given_slope: Callable[[Array], Any] | None = None

    def __call__(self, sums: Array) -> Array:
        return np.asarray(self.function(sums.copy()), sums.dtype)  # a copy, since the function may work in place

    def slope(self, sums: Array) -> Array:
        if self.given_slope is None:
            return self.numerical_slope(sums)
        return np.broadcast_to(np.asarray(self.given_slope(sums.copy()), sums.dtype), sums.shape)

    def numerical_slope(self, sums: Array) -> Array:
        z = sums.astype(np.float64)
        step = STEP * np.maximum(1, np.abs(z))
        return np.asarray((self(z + step) - self(z - step)) / (2 * step), sums.dtype)

    @cached_property
    def can_die(self) -> bool:
        """Whether it is 0 for all negative sums, as ReLU is."""
        return not self(-np.abs(SAMPLE)).any()

    @cached_property
    def flat_below(self) -> float:
        """1% of its steepest slope if it levels off on both sides, as a sigmoid does. Otherwise 0."""
        flat = 0.01 * float(np.abs(self.slope(SAMPLE)).max())
        return flat if (np.abs(self.slope(np.array([[-30.0, 30.0]]))) < flat).all() else 0.0


_LOADED: dict[str, CustomActivation] = {}  # by id


@dataclass(frozen=True)
class Source:
    """The code of an activation. It can be sent to a worker that cannot see the file.

    Attributes:
        path: the file, for messages and tracebacks.
        name: the function's name in it.
        text: the file's content.
    """

    path: str
    name: str
    text: str

    @classmethod
    def read(cls, reference: str) -> "Source":
        """Read the file of FILE.py:NAME, without running it."""
        if not REFERENCE.fullmatch(reference):
            raise InputError(f"{reference} does not name a function. Give the activation as FILE.py:NAME.")
        path, _, name = reference.rpartition(":")
        try:
            return cls(path, name, Path(path).expanduser().read_text("utf-8-sig"))
        except (OSError, UnicodeError):
            raise InputError(f"The activation {reference} needs {path}, which is no readable UTF-8 file.") from None

    @cached_property
    def id(self) -> str:
        """NAME@HASH. Comments, and functions that the activation does not use, have no part in the hash."""
        statements = ast.parse(self.text, self.path).body
        unused = [node for node in statements if isinstance(node, ast.FunctionDef)]
        while True:
            used = ast.Module([node for node in statements if node not in unused], [])
            names = {node.id for node in ast.walk(used) if isinstance(node, ast.Name)}
            names |= {self.name, self.name + SLOPE_SUFFIX}
            if not any(node.name in names for node in unused):
                return f"{self.name}@{hashlib.sha256(ast.unparse(used).encode()).hexdigest()[:16]}"
            unused = [node for node in unused if node.name not in names]

    def load(self) -> str:
        """Run the file and check the function, unless this process has done so. Returns the id."""
        try:
            if self.id not in _LOADED:
                with np.errstate(all="ignore"):
                    _LOADED[self.id] = self._checked(self._run())
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise InputError(
                f"The activation {self.path}:{self.name} raised {type(error).__name__}: {error}\n"
                "It must take a numpy array and return one, as in: def relu(z): return np.maximum(z, 0)"
            ) from None
        return self.id

    def _run(self) -> CustomActivation:
        tree = ast.parse(self.text, self.path)
        if module := next(filter(self._is_users_module, _imports(tree)), None):
            raise InputError(f"{self.path} imports {module}, whose changes no trial would notice. Copy that code in.")
        variables: dict[str, Any] = {"__name__": "__activation__", "__file__": self.path}
        exec(compile(tree, self.path, "exec"), variables)
        functions = [name for name, value in variables.items() if callable(value)]
        if self.name not in functions:
            raise InputError(f"{self.path} has no function {self.name}.{did_you_mean(self.name, functions)}")
        return CustomActivation(variables[self.name], variables.get(self.name + SLOPE_SUFFIX))

    def _is_users_module(self, module: str) -> bool:
        if module in (*sys.stdlib_module_names, "mlpcore"):
            return False
        if (found := find_spec(module)) is None:
            return Path(self.path).with_name(f"{module}.py").exists()
        place = found.origin or next(iter(found.submodule_search_locations or ()), "")
        return not {"site-packages", "dist-packages"} & set(Path(place).parts)

    def _checked(self, activation: CustomActivation) -> CustomActivation:
        subject, outputs = f"The activation {self.path}:{self.name}", activation(SAMPLE)
        if outputs.shape != SAMPLE.shape:
            raise InputError(f"{subject} must return an array of the shape that it gets, with an output for each sum.")
        if not np.isfinite(outputs).all():
            raise InputError(f"{subject} is not finite at z={SAMPLE[~np.isfinite(outputs)][0]:.3g}. Define it there.")
        if not np.allclose(activation(SAMPLE[3:9, 2:7]), outputs[3:9, 2:7]):
            raise InputError(f"{subject} must give each output from its own sum alone, and the same one every time.")
        given, measured = activation.slope(SAMPLE).ravel(), activation.numerical_slope(SAMPLE).ravel()
        if not np.allclose(given, measured, rtol=1e-3, atol=1e-4):
            at, slope = np.abs(given - measured).argmax(), self.name + SLOPE_SUFFIX
            raise InputError(
                f"{slope} in {self.path} is not the slope of {self.name}: at z={SAMPLE.flat[at]:.3g} it gives "
                f"{given[at]:.4g}, and the slope is {measured[at]:.4g}.\n"
                f"It gets the sums z, as {self.name} does. Correct it, or delete it to have the slope found for you."
            )
        return activation


def is_custom(name: str) -> bool:
    """Whether an activation's name is FILE.py:NAME, or the id of such a function."""
    return bool(REFERENCE.fullmatch(name) or ID.fullmatch(name))


def load(name: str) -> str:
    """Run and check the function FILE.py:NAME, and return its id. Any other name is returned as it is."""
    return Source.read(name).load() if REFERENCE.fullmatch(name) else name


def loaded(name: str) -> CustomActivation:
    """The activation with this id. It never reads a file."""
    if name not in _LOADED:
        function = name.partition("@")[0].rpartition(":")[2]
        if any(other.startswith(f"{function}@") for other in _LOADED):
            raise InputError(
                f"This network was trained with other code for {function}. Give that version, or run the sweep again."
            )
        raise InputError(
            f"This network uses your own activation {function}, and a saved network holds no code.\n"
            f'Add --act FILE.py:{function}, or in Python call mlpcore.custom_activations.load("FILE.py:{function}").'
        )
    return _LOADED[name]


def _imports(tree: ast.AST) -> list[str]:
    """The top-level packages that the code imports."""
    modules = [alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and node.module]
    return [module.partition(".")[0] for module in modules]
