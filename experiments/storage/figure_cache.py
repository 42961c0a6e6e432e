"""The figures and the page of an earlier sweep that was just the same, since drawing is most of a repeat's time."""

from contextlib import suppress
from pathlib import Path

from experiments.storage.sweep_folder import MANIFEST, Files

PACKAGE = Path(__file__).parents[1]


def cached_figures(root: Path, files: Files) -> Files:
    """From a folder under `root` that has these very `files`. Empty if none has."""
    for manifest in root.glob(f"*/{MANIFEST}"):
        with suppress(OSError, ValueError):
            if drawn := _drawn_in(manifest, files):
                return drawn
    return {}


def _drawn_in(manifest: Path, files: Files) -> Files:
    """Nothing, if one of them or our own code has changed since the folder was written."""
    folder = manifest.parent
    if any((folder / name).read_bytes() != files[name] for name in ("config.yaml", *files)):
        return {}
    names = set(manifest.read_text(encoding="utf-8").splitlines())
    paths = {
        path.relative_to(folder).as_posix(): path for path in (folder / "report.html", *folder.glob("plots/*.png"))
    }
    code = [*PACKAGE.rglob("*.py"), *PACKAGE.glob("reporting/html/templates/**/*.*")]
    newest = max(path.stat().st_mtime_ns for path in (*paths.values(), *code))
    if names != {*files, *paths} or newest > manifest.stat().st_mtime_ns:
        return {}
    return {name: path.read_bytes() for name, path in paths.items()}
