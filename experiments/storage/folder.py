"""A sweep's folder on disk. It keeps a list of its own files, and no other file is ever touched."""

import itertools
import os
import time
from pathlib import Path

from mlpcore.errors import InputError

Files = dict[str, bytes]

MANIFEST = ".mlp-sweep"
REPORT = ("summary.csv", "comparisons.csv", "importance.csv", "findings.md", "report.html")
# What a report is made from.
RECORD = ("config.yaml", "trials.csv", "curves.csv", "best.npz", "inspection.json", "baselines.csv")
PLOTS = (
    "by_*",
    "verdicts",
    "heatmap",
    "importance",
    "curves",
    "search",
    "confusion",
    "mistakes",
    "weights",
    "claims_*",
)


def claim_new(root: Path) -> Path:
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
    existing = next(path for path in (folder / "plots", folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise InputError(f"{existing} is a file, where a folder is needed. Move it, or choose another name.")
    if not all(os.access(path, os.W_OK) for path in (existing, folder) if path.exists()):
        raise InputError(f"{existing} is read-only. Make it writable, or write to another folder.")
    patterns = [*names, *(f"plots/{name}.png" for name in PLOTS)]
    present = {path.relative_to(folder).as_posix() for pattern in patterns for path in folder.glob(pattern)}
    _refuse_foreign(folder, present)


def check_no_sweep(folder: Path) -> None:
    if "trials.csv" in _own(folder):
        raise InputError(f"{folder} holds another sweep, and results must not mix. Choose another --out.")


def publish(folder: Path, files: Files, keep: tuple[str, ...] = ()) -> None:
    """Replace the folder's own files, all but those to `keep`. If the disk fills up, the old ones stay."""
    _refuse_foreign(folder, {name for name in files if (folder / name).exists()})
    old = _own(folder)
    drafts = {name: (folder / name).with_name(f".{Path(name).name}.part") for name in files}
    try:
        for name, draft in drafts.items():
            draft.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(files[name])
        _list_as_own(folder, old | set(files))  # first, so that a kill leaves no file that looks foreign
        for name in old - set(keep):
            (folder / name).unlink(missing_ok=True)
        for name, draft in drafts.items():
            draft.replace(folder / name)
        _list_as_own(folder, old & set(keep) | set(files))
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}.\nMake room or make it writable, and run the command again."
        ) from None
    finally:
        for draft in drafts.values():
            if draft.is_file():
                draft.unlink()


def read_record(folder: Path) -> Files:
    files = {name: (folder / name).read_bytes() for name in RECORD if (folder / name).is_file()}
    if missing := [name for name in RECORD[:3] if name not in files]:
        raise InputError(f"{folder} is not a sweep's folder: it has no {missing[0]}. Give one such as results/NAME.")
    return files


def _own(folder: Path) -> set[str]:
    manifest = folder / MANIFEST
    listed = manifest.read_text(encoding="utf-8").splitlines() if manifest.exists() else []
    return {name for name in listed if name and (folder / name).resolve().is_relative_to(folder.resolve())}


def _list_as_own(folder: Path, names: set[str]) -> None:
    draft = folder / f"{MANIFEST}.part"
    draft.write_text("".join(f"{name}\n" for name in sorted(names)), encoding="utf-8")
    draft.replace(folder / MANIFEST)


def _refuse_foreign(folder: Path, names: set[str]) -> None:
    if foreign := sorted(names - _own(folder)):
        raise InputError(
            f"{folder / foreign[0]} was not written by mlp-sweep, and would be overwritten.\n"
            "Move it, or choose another folder."
        )
