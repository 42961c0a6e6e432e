"""What a user's code reads: the digest of what `watch` names, and the files that changed without being watched."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from experiments.core import shell
from experiments.core.key_rules import as_list
from experiments.core.plain_values import is_plain
from experiments.core.run_keys import Options
from experiments.core.trial import Result, TrialRow
from mlpcore.errors import InputError

VARIABLE = re.compile(r"\$(\w+)")
UNWATCHED_FOLDERS = (".git", "__pycache__")  # they change when nothing else does
# The name of a parameter or an option whose file is written rather than read, such as --out or log_file.
WRITTEN = re.compile(r"-o|-*(params\.)?(out|output|save|log)([-_]?(to|as|file|path|model|name))?", re.IGNORECASE)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def watched(options: Options) -> dict[str, Any]:
    """The entry of `Trial.objective` for the key `watch`. There is none if nothing is watched."""
    return {"(watch)": {name: _digest(name, options.root) for name in options.watch}} if options.watch else {}


def newer_files(
    options: Options, rows: list[TrialRow], results: Mapping[str, Result], hashed: Collection[Path]
) -> dict[str, int]:
    """Each unwatched file that a parameter names, with how many reused trials are older than it.

    Args:
        options: say what is watched.
        rows: trials that have finished.
        results: by each trial's digest.
        hashed: the files that the trials' digests cover without `watch`.
    """
    covered = {path.resolve() for path in (*hashed, *map(_path, options.watch))}

    @cache
    def changed_at(name: str) -> float:
        with suppress(OSError, ValueError, RuntimeError):  # most texts are no paths
            path = Path(name).expanduser().resolve()
            if path.is_file() and covered.isdisjoint((path, *path.parents)):
                return path.stat().st_mtime
        return 0

    older: Counter[str] = Counter()
    for digest, row in {row.trial.digest: row for row in rows}.items():
        if stored_at := results[digest].stored_at:
            older.update({name for name in _texts(row) if changed_at(name) > stored_at})
    return dict(sorted(older.items()))


def _texts(row: TrialRow) -> Iterator[str]:
    for key, value in row.settings.items():
        if not WRITTEN.fullmatch(key) and row.tags.get(key, True) is not None:
            items = as_list(value) if is_plain(value) else [value]
            yield from (str(item) for item in items if isinstance(item, str | Path))


def _path(name: str) -> Path:
    return Path(name if VARIABLE.fullmatch(name) else os.path.expandvars(name)).expanduser()


def _digest(name: str, results: Path) -> str:
    """A variable's value is hashed too, since it may be a secret and the store keeps what this returns."""
    path = _path(name)
    if variable := VARIABLE.fullmatch(name):
        content: Any = os.environ.get(variable[1])
    elif path.is_file():
        return file_digest(path)
    elif path.is_dir() and path.resolve() != results.resolve():
        content = sorted((file.relative_to(path).as_posix(), file_digest(file)) for file in _files(path, results))
    elif path.is_dir():
        raise InputError(f"watch names {name}, where the sweep writes its results. Name the files that are read.")
    else:
        raise InputError(
            f"watch names {name}, which is not a file or a folder. "
            f"For a variable, write {shell.quote('watch=[$NAME]')}."
        )
    return hashlib.sha256(repr(content).encode()).hexdigest()[:32]


def _files(folder: Path, results: Path) -> Iterator[Path]:
    """Every file at any depth, but not the sweep's own results. A linked folder is read once."""
    visited = {results.resolve(), folder.resolve()}
    for parent, folders, files in os.walk(folder, followlinks=True):
        targets = {Path(parent, name).resolve(): name for name in sorted(folders) if name not in UNWATCHED_FOLDERS}
        folders[:] = [name for target, name in targets.items() if target not in visited]
        visited.update(targets)
        yield from filter(Path.is_file, (Path(parent, name) for name in files))
