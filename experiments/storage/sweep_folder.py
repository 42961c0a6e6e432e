"""A sweep's folder on disk. It keeps a list of its own files, and no other file is ever touched."""

import itertools
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from experiments.core import interrupts
from experiments.storage.atomic_write import write_error
from mlpcore.errors import InputError

Files = dict[str, bytes]

MANIFEST = ".mlp-sweep"
DRAFT, READY = ".mlp-sweep.draft", ".mlp-sweep.ready"  # a folder of new files: being written, and whole
REPORT = ("summary.csv", "comparisons.csv", "importance.csv", "findings.md", "report.html")
# What a report is made from.
RECORD = ("config.yaml", "trials.csv", "curves.csv", "best.npz", "inspection.json", "baselines.csv", "logs")
PLOTS = ("by_*", "verdicts", "heatmap", "importance", "curves", "search", "confusion", "mistakes", "weights",
         "roc", "precision_recall", "predicted", "residuals", "claims_*")  # fmt: skip
LOG_NAME_LENGTH = 12  # characters of a trial's key


def create_dated(root: Path) -> Path:
    """A folder named after the time, which no other sweep can get."""
    stamp = time.strftime("%Y-%m-%d_%H-%M-%S")
    for attempt in itertools.count(1):
        folder = root / (stamp if attempt == 1 else f"{stamp}_{attempt}")
        try:
            folder.mkdir()
            break
        except FileExistsError:
            continue
    return folder


def check_writable(folder: Path, names: tuple[str, ...] = (*REPORT, *RECORD)) -> None:
    """Refuse now what `publish` would have to refuse after the work."""
    patterns = [name for name in names if name != "logs"] + [f"plots/{name}.png" for name in PLOTS]
    inner = [folder / "plots"]
    if "logs" in names:
        patterns.append(f"logs/{'[0-9a-f]' * LOG_NAME_LENGTH}.log")
        inner.append(folder / "logs")
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    for path in filter(Path.exists, (nearest, *inner)):
        if not path.is_dir():
            raise InputError(f"{path} is a file, where a folder is needed. Move it, or choose another name.")
        if not os.access(path, os.W_OK):
            raise InputError(f"{path} is read-only. Make it writable, or write to another folder.")
    present = {path.relative_to(folder).as_posix() for pattern in patterns for path in folder.glob(pattern)}
    _refuse_foreign(folder, present)


def check_no_sweep(folder: Path) -> None:
    if "trials.csv" in _own(folder):
        raise InputError(f"{folder} holds another sweep, and results must not mix. Choose another --out.")


def has_findings(folder: Path) -> bool:
    """A sweep that was stopped, or whose every trial failed, has none."""
    return "findings.md" in _own(folder)


def publish(folder: Path, files: Files, keep: tuple[str, ...] = ()) -> None:
    """Replace the folder's own files, but for the files and folders to `keep`. All are replaced, or none."""
    draft = folder / DRAFT
    try:
        _move_in(folder)
        _refuse_foreign(folder, {name for name in files if (folder / name).exists()})
        kept = {name for name in _own(folder) if name.partition("/")[0] in keep}
        manifest = "".join(f"{name}\n" for name in sorted({*kept, *files}))
        shutil.rmtree(draft, ignore_errors=True)
        for name, content in (files | {MANIFEST: manifest.encode()}).items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content)
        with interrupts.deferred():
            draft.rename(folder / READY)
            _move_in(folder)
    except OSError as error:
        raise write_error(folder, error) from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def read_record(folder: Path) -> Files:
    _move_in(folder)
    files = {name: (folder / name).read_bytes() for name in RECORD if (folder / name).is_file()}
    if missing := [name for name in RECORD[:3] if name not in files]:
        raise InputError(f"{folder} is not a sweep's folder: it has no {missing[0]}. Give one such as results/NAME.")
    return files


def read_logs(folder: Path, names: list[str]) -> Files:
    """Those that are there, and are the folder's own: trials.csv could name any file."""
    own = _own(folder) if names else set()
    return {name: (folder / name).read_bytes() for name in names if name in own and (folder / name).is_file()}


def _move_in(folder: Path) -> None:
    """Put a whole draft in its place. After a kill midway, whoever next opens the folder does the rest."""
    if not (ready := folder / READY).exists():
        return
    if new := _listed(folder, ready / MANIFEST):
        old = _listed(folder, folder / MANIFEST) - new
        for name in old:
            (folder / name).unlink(missing_ok=True)
        for inner in {Path(name).parent for name in old} - {Path()}:
            with suppress(OSError):  # it is not empty
                (folder / inner).rmdir()
        for name in [*new, MANIFEST]:
            (folder / name).parent.mkdir(exist_ok=True)
            with suppress(FileNotFoundError):  # it is kept, or has moved already
                (ready / name).replace(folder / name)
    shutil.rmtree(ready, ignore_errors=True)


def _own(folder: Path) -> set[str]:
    return _listed(folder, folder / READY / MANIFEST) | _listed(folder, folder / MANIFEST)


def _listed(folder: Path, manifest: Path) -> set[str]:
    try:
        names, inside = manifest.read_text(encoding="utf-8").splitlines(), folder.resolve()
        return {name for name in names if inside in (folder / name).resolve().parents}
    except (FileNotFoundError, NotADirectoryError):
        return set()
    except ValueError:  # it is not text
        raise InputError(
            f"{manifest} is damaged, so the sweep's own files cannot be told from yours.\n"
            "Remove or rename that folder, and run its sweep again; stored trials are not repeated."
        ) from None


def _refuse_foreign(folder: Path, names: set[str]) -> None:
    if foreign := sorted(names - _own(folder)):
        raise InputError(
            f"{folder / foreign[0]} was not written by mlp-sweep, as far as the list in {MANIFEST} says, "
            "and would be overwritten.\nMove it, or choose another folder."
        )
