"""Writing a sweep's folder atomically. A manifest lists the files that we wrote, and no other is ever touched."""

import itertools
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from experiments.core import interrupts
from experiments.storage.atomic_write import write_error
from mlpcore.errors import InputError

Files = dict[str, bytes]  # content, by path within the folder

MANIFEST = ".mlp-sweep"
DRAFT = ".mlp-sweep.draft"  # new files are written into this subfolder
READY = ".mlp-sweep.ready"  # it gets this name when they are all there, and they are then moved into place
REPORT = ("summary.csv", "comparisons.csv", "importance.csv", "findings.md", "report.html")
# What a report is made from.
RECORD = (
    "config.yaml",
    "trials.csv",
    "curves.csv",
    "best.npz",
    "best.skops",
    "inspection.json",
    "baselines.csv",
    "model.csv",
    "logs",
    "layers.csv",
)
PLOTS = ("gradients", "units", "learning_curve",
         "by_*", "verdicts", "heatmap", "front", "importance", "curves", "search", "confusion", "mistakes", "weights",
         "roc", "precision_recall", "predicted", "residuals", "columns", "claims_*")  # fmt: skip
LOG_NAME_LENGTH = 12  # characters of a trial's digest
OPEN_FILE_SECONDS = 1  # for which a virus scanner or `mlp-sweep ui` may hold a file
ERROR_SHARING_VIOLATION = 32  # of Windows


def create_dated(root: Path) -> Path:
    """Make a new folder named after the date and time. Two sweeps never get the same one."""
    stamp = time.strftime("%Y-%m-%d_%H-%M-%S")
    for attempt in itertools.count(1):
        folder = root / (stamp if attempt == 1 else f"{stamp}_{attempt}")
        try:
            folder.mkdir()
            break
        except FileExistsError:
            continue
    return folder


def paper_files(across: str | None, compare: str | None, ablate: bool) -> tuple[str, ...]:
    """The files that these run keys add to a report."""
    name = "methods" if compare else "ablations" if ablate else "problems" if across else None
    plots = [name, "profiles"] if compare else [name]
    return (f"{name}.csv", f"{name}.tex", *(f"plots/{plot}.png" for plot in plots)) if name else ()


def check_writable(folder: Path, names: tuple[str, ...] = (*REPORT, *RECORD), plot_format: str | None = None) -> None:
    """Raise an InputError before any training, if `publish` could not write these files afterwards."""
    patterns = [name for name in names if name != "logs"] + [f"plots/{name}.png" for name in PLOTS]
    patterns += [name.replace(".png", f".{plot_format}") for name in patterns if plot_format]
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
    _refuse_to_overwrite(folder, present)
    _refuse_if_open(folder, present)


def check_no_sweep(folder: Path) -> None:
    """Raise an InputError if the folder holds a sweep, so that no other report is written over it."""
    if "trials.csv" in _our_files(folder):
        raise InputError(f"{folder} holds another sweep, and results must not mix. Choose another --out.")


def has_findings(folder: Path) -> bool:
    """False for a sweep that was stopped, or whose every trial failed."""
    return "findings.md" in _our_files(folder)


def publish(folder: Path, files: Files, keep: tuple[str, ...] = ()) -> None:
    """Replace our files in the folder with `files`, except those named in `keep`. All are replaced, or none."""
    draft = folder / DRAFT
    try:
        _finish_publishing(folder)
        _refuse_to_overwrite(folder, {name for name in files if (folder / name).exists()})
        kept = {name for name in _our_files(folder) if name.partition("/")[0] in keep}
        manifest = "".join(f"{name}\n" for name in sorted({*kept, *files}))
        shutil.rmtree(draft, ignore_errors=True)
        for name, content in (files | {MANIFEST: manifest.encode()}).items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content)
        _refuse_if_open(folder, _our_files(folder) - kept)
        with interrupts.deferred():
            draft.rename(folder / READY)
            _finish_publishing(folder)
    except OSError as error:
        raise write_error(folder, error) from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def read_record(folder: Path) -> Files:
    """The files from which a report is made."""
    _finish_publishing(folder)
    files = {name: (folder / name).read_bytes() for name in RECORD if (folder / name).is_file()}
    if missing := [name for name in RECORD[:3] if name not in files]:
        raise InputError(f"{folder} is not a sweep's folder: it has no {missing[0]}. Give one such as results/NAME.")
    return files


def read_logs(folder: Path, names: list[str]) -> Files:
    """The logs that exist and are in the manifest. An edited trials.csv could name any file."""
    own = _our_files(folder) if names else set()
    return {name: (folder / name).read_bytes() for name in names if name in own and (folder / name).is_file()}


def _finish_publishing(folder: Path) -> None:
    """Move the files in `READY` into place. If a kill interrupts this, whoever next opens the folder finishes it."""
    if not (ready := folder / READY).exists():
        return
    if new := _read_manifest(folder, ready / MANIFEST):
        old = _read_manifest(folder, folder / MANIFEST) - new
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


def _our_files(folder: Path) -> set[str]:
    return _read_manifest(folder, folder / READY / MANIFEST) | _read_manifest(folder, folder / MANIFEST)


def _read_manifest(folder: Path, manifest: Path) -> set[str]:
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


def _refuse_to_overwrite(folder: Path, names: set[str]) -> None:
    if not_ours := sorted(names - _our_files(folder)):
        raise InputError(
            f"{folder / not_ours[0]} was not written by mlp-sweep, as far as the list in {MANIFEST} says, "
            "and would be overwritten.\nMove it, or choose another folder."
        )


def _refuse_if_open(folder: Path, names: set[str]) -> None:
    """Windows cannot replace a file that a program has open, and that would leave old and new files mixed."""
    deadline = time.monotonic() + OPEN_FILE_SECONDS
    while held := [name for name in sorted(names) if _is_open(folder / name)]:
        if time.monotonic() >= deadline:
            raise InputError(
                f"{folder / held[0]} is open in another program, such as Excel, so it cannot be replaced.\n"
                "Close it, and run the command again; stored trials are not repeated."
            )
        time.sleep(0.1)


def _is_open(path: Path) -> bool:
    try:
        path.rename(path)  # this changes nothing, and Windows refuses it while the file is open
    except OSError as error:
        return getattr(error, "winerror", None) == ERROR_SHARING_VIOLATION
    return False
