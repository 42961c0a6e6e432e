"""The files that a command names, with a Python script's own imports. A trial's digest covers them."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Self

from experiments.core.watch import WRITTEN, file_digest
from experiments.objectives.user_code.module_snapshot import ModuleSnapshot, syntax_tree

PYTHON = re.compile(r"(python|pypy)[\d.]*w?(\.exe)?")
MODULE = re.compile(r"[A-Za-z_][\w.]*")
SCRIPT_NAME = re.compile(r"(?<![\w./-])[\w./-]+\.(?:py|sh)\b")


@dataclass
class NamedFile:
    """A file as it was when the sweep began. `stamp` spares reading it again while it is untouched."""

    path: Path
    digest: str
    stamp: tuple[int, ...]

    @classmethod
    def read(cls, path: Path) -> Self:
        stamp = _stamp(path)
        if path.suffix != ".py":
            return cls(path, file_digest(path), stamp)
        return cls(path, hashlib.sha256(syntax_tree(path.read_bytes()).encode()).hexdigest()[:32], stamp)

    def has_changed(self) -> bool:
        """Comments in Python do not count. Raises OSError if it cannot be read."""
        if _stamp(self.path) != self.stamp:
            now = self.read(self.path)
            if now.digest != self.digest:
                return True
            self.stamp = now.stamp
        return False


class NamedFiles:
    """Finds the files of each trial's command. It looks at a file once, so a sweep sees one state of them all.

    Attributes:
        read: every file that was found, by its absolute path.
    """

    def __init__(self) -> None:
        self.read: dict[Path, NamedFile] = {}
        self._is_file = cache(_is_file)
        self._reached = cache(_reached)

    def of(self, words: Sequence[str]) -> dict[str, NamedFile]:
        """By names that do not depend on the working folder."""
        named = tuple((name, path) for name, path in _candidates(words) if self._is_file(path))
        modules = tuple(word for before, word in pairwise(words) if before == "-m" and MODULE.fullmatch(word))
        paths = self._reached(named, modules)
        self.read |= {path: NamedFile.read(path) for path in paths.values() if path not in self.read}
        return {name: self.read[path] for name, path in sorted(paths.items())}


def _reached(named: tuple[tuple[str, Path], ...], modules: tuple[str, ...]) -> dict[str, Path]:
    """The named files, the scripts that a shell script among them names, and the user's modules that any imports."""
    found: dict[str, Path] = {}
    waiting, visited = list(named), set()
    while waiting:
        name, path = waiting.pop()
        if not _is_file(path) or PYTHON.fullmatch(path.name) or path.resolve() in visited:
            continue
        visited.add(path.resolve())
        found[name] = path = path.absolute()
        with path.open("rb") as file:
            first_line = file.readline(200)
        interpreter = first_line if first_line.startswith(b"#!") else b""
        if path.suffix == ".py" or b"python" in interpreter:
            found |= _imported(path.resolve().parent, name, script=path)
        elif path.suffix == ".sh" or interpreter:
            for script in SCRIPT_NAME.findall(path.read_text("utf-8", "replace")):
                waiting += [(script, Path(script)), (f"{name}:{script}", path.parent / script.lstrip("/"))]
    for module in modules:
        found |= _imported(Path.cwd(), f"{module}.__main__")
    return found


def _candidates(words: Sequence[str]) -> Iterator[tuple[str, Path]]:
    program = shutil.which(words[0])
    if program and str(Path(program).parent) not in os.defpath.split(os.pathsep):  # the system's own are libraries
        yield words[0], Path(program)
    for before, word in pairwise(["", *words]):
        option, _, value = word.partition("=")
        if not (before.startswith("-") and WRITTEN.fullmatch(before)) and not (value and WRITTEN.fullmatch(option)):
            scripts = SCRIPT_NAME.findall(word) if " " in word else []  # as after sh -c
            yield from ((name, Path(name)) for name in (word, value, *scripts))


def _imported(root: Path, name: str, script: Path | None = None) -> dict[str, Path]:
    """The user's modules that a script imports, or that importing `name` loads."""
    snapshot = ModuleSnapshot((root,), runs_apart=True)
    if script:
        snapshot.add("__main__", script)
    else:
        snapshot.follow(name)
    files = {module: source.path for module, source in snapshot.modules.items() if source.path.is_file()}
    return {f"{name} imports {module}": path for module, path in files.items() if path != script}


def _is_file(path: Path) -> bool:
    with suppress(OSError):  # a word may be too long for a path
        return path.is_file() and not path.is_relative_to("/dev")
    return False


def _stamp(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
