"""Reusing the plots and the page of an identical earlier sweep. Drawing them is most of a repeated sweep's time."""

from contextlib import suppress
from pathlib import Path

from experiments.storage.folder_publishing import MANIFEST, Files

PACKAGE = Path(__file__).parents[1]


def cached_figures(root: Path, files: Files) -> Files:
    """The plots and the page of a folder under `root` that has exactly these `files`. Empty if there is none."""
    for manifest in root.glob(f"*/{MANIFEST}"):
        with suppress(OSError, ValueError):
            if drawn := _figures_if_same(manifest, files):
                return drawn
    return {}


def _figures_if_same(manifest: Path, files: Files) -> Files:
    """The figures of the manifest's folder. Empty if its files differ, or if a figure or our code is newer than it."""
    folder = manifest.parent
    if any((folder / name).read_bytes() != files[name] for name in ("config.yaml", *files)):
        return {}
    names = set(manifest.read_text(encoding="utf-8").splitlines())
    ours = [path for path in folder.glob("plots/*") if f"plots/{path.name}" in names]
    paths = {path.relative_to(folder).as_posix(): path for path in (folder / "report.html", *ours)}
    code = [*PACKAGE.rglob("*.py"), *PACKAGE.glob("reporting/html/templates/**/*.*")]
    newest = max(path.stat().st_mtime_ns for path in (*paths.values(), *code))
    if names != {*files, *paths} or newest > manifest.stat().st_mtime_ns:
        return {}
    return {name: path.read_bytes() for name, path in paths.items()}
