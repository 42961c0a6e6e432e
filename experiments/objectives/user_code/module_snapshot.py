"""A copy of the source of a user's modules, read once. A trial's digest covers this copy, and the workers run it.

So an edit during a sweep changes nothing until the next one, and a cluster needs no shared disk.
"""

import ast
import hashlib
import importlib.util
import inspect
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from experiments.objectives.user_code.added_folders import added_folders
from mlpcore.errors import InputError

OURS = {name: Path(__file__).resolve().parents[3] / name for name in ("experiments", "mlpcore")}
NOT_THE_USERS = (Path(sysconfig.get_path("stdlib")).resolve(), *OURS.values())


class Module(NamedTuple):
    """The source of one module."""

    path: Path  # a file, or the folder of a package that has no __init__.py
    text: bytes
    is_package: bool


def is_users(path: str | Path | None) -> bool:
    """Whether a file is neither Python's, nor an installed library's, nor ours."""
    if not path:
        return False
    place = Path(path).resolve()
    is_installed = "site-packages" in place.parts or "dist-packages" in place.parts
    if is_installed or any(place.is_relative_to(folder) for folder in NOT_THE_USERS):
        return False
    return not any(inner.name in _installed_in(inner.parent) for inner in (place, *place.parents))


@cache
def _installed_in(folder: Path) -> set[str]:
    """The packages and modules that `pip install --target` put there. Clusters often put such folders on the path."""
    lines = (line for record in folder.glob("*.dist-info/RECORD") for line in record.read_text("utf-8").splitlines())
    return {line.partition(",")[0].partition("/")[0] for line in lines}


def user_source_file(module: object) -> Path | None:
    """A module's source file, or None if the user did not write it. Some libraries set a `__file__` that is no file."""
    file = Path(str(inspect.getattr_static(module, "__file__", "")))
    return file if file.suffix == ".py" and file.is_file() and is_users(file) else None


def is_users_class(cls: type) -> bool:
    """Whether the user wrote the class, in a script, a notebook or a module."""
    module = sys.modules.get(cls.__module__)
    return cls.__module__ == "__main__" or _is_users_file(getattr(module, "__file__", None))


def is_users_function(function: FunctionType) -> bool:
    """Whether the user wrote the function, in a script, a notebook or a module."""
    names = function.__globals__
    return names.get("__name__", "__main__") == "__main__" or _is_users_file(names.get("__file__"))


_is_users_file = cache(is_users)


def is_librarys_own(value: Any) -> bool:
    """Whether it is a library's single instance or a method of one, as `os.environ` and `random.shuffle` are."""
    instance = getattr(value, "__self__", value) if inspect.isroutine(value) else value
    if type(instance).__module__ == "builtins" or is_users_class(type(instance)):
        return False
    homes = (sys.modules.get(name) for name in (type(instance).__module__, "numpy.random.mtrand"))
    return any(instance is known for home in homes if home for known in list(vars(home).values()))


def parse(text: bytes | str) -> ast.Module:
    """The source's syntax tree, which is empty if it has an error. Python reports that, if it is ever imported."""
    try:
        return ast.parse(text)
    except SyntaxError:
        return ast.Module([], [])


class ModuleSnapshot:
    """The source of the user's modules. It is also an import finder, which imports those modules from the copy.

    Attributes:
        roots: the folders that come first on the import path, as a script's own folder does.
        runs_apart: whether the code has a process of its own, so that its packages may be named like ours.
        modules: the user's modules, by their full names.
        imports: every name in their import statements, including those of libraries.
    """

    def __init__(self, roots: tuple[Path, ...] = (), runs_apart: bool = False) -> None:
        self.roots = [str(root) for root in roots]
        self.runs_apart = runs_apart
        self.modules: dict[str, Module] = {}
        self.imports: set[str] = set()
        self._added: list[str] = []  # the folders that the code puts on the import path itself

    @property
    def digest(self) -> str:
        """A hash of the modules' names and syntax trees. Comments, layout and the folder's location do not count."""
        trees = sorted((name, syntax_tree(module.text)) for name, module in self.modules.items())
        return hashlib.sha256(repr(trees).encode()).hexdigest()[:32]

    def add(self, name: str, path: Path) -> None:
        """Read a module, and every module of the user's that it imports, even inside a function."""
        if name in self.modules:
            return
        is_package = path.is_dir() or path.name == "__init__.py"
        self.modules[name] = Module(path, b"" if path.is_dir() else path.read_bytes(), is_package)
        package = name if is_package else name.rpartition(".")[0]
        self.search_added_folders(parse(self.modules[name].text), {"__file__": str(path)})
        for imported in _imports(self.modules[name].text, package):
            self.follow(imported)

    def search_added_folders(self, tree: ast.AST, variables: dict[str, Any]) -> None:
        """From now on, also look for modules in the folders that this code adds to `sys.path` when it runs."""
        if new := [folder for folder in added_folders(tree, variables) if folder not in self._added]:
            self._added += new
            self._follow_again()

    def loaded(self) -> list[ModuleType]:
        """Those of the modules that this process has imported."""
        return [sys.modules[name] for name in self.modules if user_source_file(sys.modules.get(name))]

    def follow(self, name: str) -> None:
        """Add those of the user's modules that `import name` would load."""
        self.imports.add(name)
        top, *parts = name.split(".")
        path = self._locate(top)
        while path and is_users(path):
            self.add(top, path)
            if not parts or not self.modules[top].is_package:
                return
            top = f"{top}.{parts[0]}"
            path = _find_in_folder(path if path.is_dir() else path.parent, parts.pop(0))

    def install(self) -> None:
        """From now on, this process imports these modules from the copy."""
        sys.path[:0] = self.roots
        sys.meta_path.insert(0, self)
        for name in self.modules:
            sys.modules.pop(name, None)

    @contextmanager
    def temporarily_installed(self) -> Iterator[None]:
        """Install the snapshot for the length of a `with` block. Any module of the user's that it imports is added."""
        path = sys.path.copy()
        before = sys.modules.copy()
        self.install()
        try:
            yield
            for name in sys.modules.keys() - before.keys():
                if file := user_source_file(sys.modules[name]):
                    self.add(name, file)
            if sys.path != [*self.roots, *path]:
                self._follow_again()
        finally:
            sys.path[:] = path
            sys.meta_path.remove(self)
            for name in self.modules:
                sys.modules.pop(name, None)
            sys.modules.update({name: before[name] for name in self.modules if name in before})

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        """Python's import system calls this."""
        if not (module := self.modules.get(name)):
            return None
        file = module.path / "__init__.py" if module.path.suffix != ".py" else module.path
        folders = [str(file.parent)] if module.is_package else None
        loader = _SnapshotLoader(name, str(file), module.text)
        return importlib.util.spec_from_file_location(name, file, loader=loader, submodule_search_locations=folders)

    def _follow_again(self) -> None:
        for name in sorted(self.imports):
            self.follow(name)

    def _locate(self, top: str) -> Path | None:
        """The file or folder of a top-level module. None if it is ours, has no Python source, or is not found."""
        nearby = [found for root in self.roots if (found := _find_in_folder(Path(root), top))]
        if top in OURS and self.runs_apart:
            return next(iter(nearby), None)
        if top in OURS:
            _refuse_name_clash(top, nearby)
            return None
        if top == "__main__" or top in sys.builtin_module_names:
            return None
        if files := [found for found in nearby if found.is_file()]:
            return files[0]
        with suppress(ImportError, ValueError):
            if spec := importlib.util.find_spec(top):
                if spec.origin:
                    return Path(spec.origin) if spec.origin.endswith(".py") else None
                nearby += map(Path, spec.submodule_search_locations or ())
        added = [found for folder in self._added if (found := _find_in_folder(Path(folder), top))]
        return next(iter([*filter(Path.is_file, added), *nearby, *added]), None)


class _SnapshotLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, text: bytes) -> None:
        super().__init__(name, path)
        self.text = text

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.text, self.path)


def _find_in_folder(folder: Path, name: str) -> Path | None:
    """The module `name` in a folder, in Python's order: a package, a file, then a package without __init__.py."""
    for file in (folder / name / "__init__.py", folder / f"{name}.py"):
        if file.is_file():
            return file
    return folder / name if (folder / name).is_dir() else None


def _refuse_name_clash(name: str, nearby: list[Path]) -> None:
    for found in nearby:
        if is_users(found) and (found.is_file() or any(found.glob("*.py"))):
            place = found.parent if found.name == "__init__.py" else found
            raise InputError(
                f"Your code imports {name}, meaning {place}, and mlp-sweep has a package of the same name.\n"
                "One process cannot hold both. Rename yours."
            )


def _imports(text: bytes, package: str) -> Iterator[str]:
    """The absolute names in the source's import statements. `package` is where its relative imports start."""
    with suppress(SyntaxError, ImportError):  # Python reports these errors itself, if the module is ever imported
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and (package or not node.level):
                parent = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{parent}.{alias.name}" for alias in node.names)  # each may be a module


def syntax_tree(text: bytes) -> str:
    """Source code without its comments and layout."""
    try:
        return ast.dump(ast.parse(text))
    except SyntaxError:
        return repr(text)
