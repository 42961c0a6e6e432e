"""Loading the function or estimator that `objective=` gives, and pickling it for the workers."""

import copy
import importlib
import pickle
import sys
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from experiments.core.plain_values import is_plain
from experiments.core.plan import Plan
from experiments.core.trial import Settings
from experiments.core.watch import watched
from experiments.executors.restore_environment import folder_and_environment_restored
from experiments.objectives.user_code import caller_state
from experiments.objectives.user_code.fingerprint import fingerprint
from experiments.objectives.user_code.module_snapshot import OURS, ModuleSnapshot
from experiments.objectives.user_code.source_values import is_fixed_by_source
from mlpcore.errors import InputError, did_you_mean


class UserCode:
    """A function or an estimator, and any objects that it is given as parameters. It unpickles as `UnpickledCode`.

    Args:
        given: the object itself, or text that names it: `FILE.py:NAME` or `MODULE:NAME`.

    Attributes:
        name: what messages call it.
        target: the function or the estimator.
        import_path: its module and its name there, if it was given as text.
        snapshot: the source of the user's modules that it needs.
        is_computed: whether the target is an object that its file's source does not fix.
        objects: the parameter values that JSON cannot hold, by the placeholder that stands for each in a trial.
    """

    def __init__(self, given: Any) -> None:
        self.objects: dict[str, Any] = {}
        self._given: dict[str, Any] = {}  # the objects that were given to keys, by key
        self._placeholders: dict[int, str] = {}  # by the id of each object
        self.snapshot = ModuleSnapshot()
        self.import_path: tuple[str, str] | None = None
        self.is_computed = False
        if isinstance(given, str):
            self.name = given
            self.snapshot, self.import_path = _locate(given)
            self.target = self._import(*self.import_path)
        else:
            self.name = getattr(given, "__name__", type(given).__name__)
            self.target = given

    def identify(self, plan: Plan, objects: dict[str, Any]) -> dict[str, Any]:
        """Fingerprint the code, the `objects` given to its keys, and any swept ones. Returns `Trial.objective`."""
        self._given = objects
        swept = [value for values in plan.space.values.values() if isinstance(values, list) for value in values]
        for value in [*self._given.values(), *(value for value in swept if not is_plain(value))]:
            name = f"{value.__name__} " if isinstance(value, np.ufunc) else ""  # they all have one fingerprint
            self._placeholders[id(value)] = f"(object {name}{fingerprint(value, self.snapshot)})"
            self.objects[self._placeholders[id(value)]] = value
        code_fingerprint = fingerprint(self.import_path or self.target, self.snapshot)
        # No parameter can have a name in brackets.
        return {"(code)": [code_fingerprint, self.snapshot.digest, plan.options.version], **watched(plan.options)}

    def to_json(self, settings: Settings) -> Settings:
        """The settings with a placeholder for each object. The placeholder holds the object's fingerprint."""
        values = {key: self._given.get(key, value) for key, value in settings.items()}
        return {key: self._placeholders.get(id(value), value) for key, value in values.items()}

    def __reduce__(self) -> tuple[Any, ...]:
        try:
            if self.import_path:  # it is imported afresh here too, so this process's modules play no part
                content = caller_state.dumps((None, self.objects), ModuleSnapshot())
            else:
                content = caller_state.dumps((self.target, self.objects), self.snapshot)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise InputError(
                f"{self.name} cannot be sent to a worker: {error}.\n"
                "Make that object inside the function, or use n_jobs=1 without timeout or max_time."
            ) from None
        return _unpickle, (self.snapshot, self.import_path, content)

    def _import(self, module_name: str, name: str) -> Any:
        our_argv = sys.argv
        sys.argv = [module_name]  # a script that parses its arguments must not get ours
        try:
            with folder_and_environment_restored(), self.snapshot.temporarily_installed():
                module = importlib.import_module(module_name)
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise InputError(
                f"Importing {self.name} failed{_error_location(error, self.snapshot)}.\n{_error_cause(error)}"
            ) from None
        finally:
            sys.argv = our_argv
        if not hasattr(module, name):
            known = [known for known in vars(module) if not known.startswith("_")]
            raise InputError(f"objective={self.name}: it defines no {name}.{did_you_mean(name, known)}")
        if source := self.snapshot.modules.get(module_name):
            self.is_computed = not is_fixed_by_source(name, source.text, vars(module))
        return getattr(module, name)


@dataclass(frozen=True)
class UnpickledCode:
    """A `UserCode` in a worker."""

    target: Any
    objects: dict[str, Any]
    snapshot: ModuleSnapshot


def call_arguments(code: UserCode | UnpickledCode, parameters: Settings) -> dict[str, Any]:
    """A trial's parameters under the user's own names, with the objects back in their places."""
    return {
        key.removeprefix("params."): code.objects.get(value, value) if isinstance(value, str) else copy.deepcopy(value)
        for key, value in parameters.items()
    }


def _unpickle(snapshot: ModuleSnapshot, import_path: tuple[str, str] | None, content: bytes) -> UnpickledCode:
    # A worker may unpickle several trainers, each with a copy of the snapshot. One copy is enough.
    if not any(isinstance(finder, ModuleSnapshot) for finder in sys.meta_path):
        snapshot.install()
    target, objects = caller_state.loads(content)
    if import_path:
        module_name, name = import_path
        target = getattr(importlib.import_module(module_name), name)
    return UnpickledCode(target, objects, snapshot)


def _locate(given: str) -> tuple[ModuleSnapshot, tuple[str, str]]:
    """Read the source that `FILE.py:NAME` or `MODULE:NAME` refers to. Returns it with the module's name and NAME."""
    where, _, name = given.rpartition(":")
    if not where or not name.isidentifier():
        script = f"python {given}" if given.endswith(".py") and " " not in given else given
        raise InputError(
            f"objective={given} does not say which function. Write FILE.py:NAME or MODULE:NAME.\n"
            f"To run it as a command, leave out objective= and end the line with: -- {script}"
        )
    if not where.endswith(".py"):
        snapshot = ModuleSnapshot((Path.cwd(),))
        snapshot.follow(where)
        return snapshot, (where, name)
    path = Path(where).expanduser().resolve()
    if not path.is_file():
        near = did_you_mean(where, (str(file) for file in Path(where).parent.glob("*.py")))
        raise InputError(f"objective={given}: there is no file {where}.{near}")
    root, module = path.parent, path.stem.replace(".", "_")
    while (root / "__init__.py").is_file() and root.name not in OURS:  # so that relative imports work
        root, module = root.parent, f"{root.name}.{module}"
    if module in OURS or module in sys.stdlib_module_names:
        module += "_"  # so that the file does not hide the module of that name
    snapshot = ModuleSnapshot(tuple(dict.fromkeys((root, path.parent, Path.cwd()))))
    snapshot.add(module, path)
    snapshot.follow(module)  # the packages above it
    return snapshot, (module, name)


def _error_location(error: BaseException, snapshot: ModuleSnapshot) -> str:
    files = {str(module.path) for module in snapshot.modules.values()}
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in files]
    return f" at line {frames[-1].lineno} of {Path(frames[-1].filename).name}" if frames else ""


def _error_cause(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return 'It ran as a script, and exited. Put that part under if __name__ == "__main__".'
    return f"{type(error).__name__}: {error}".splitlines()[0]
