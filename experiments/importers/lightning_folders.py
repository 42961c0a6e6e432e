"""Finding the runs that Lightning logged. This imports little, as the command calls it before it starts work."""

from pathlib import Path

METRICS, HPARAMS = "metrics.csv", "hparams.yaml"
DEEPEST = 5  # levels of folders, as in multirun/DATE/TIME/JOB/lightning_logs/version_0 from inside multirun


def run_folders(folder: Path) -> list[Path]:
    """The folder of each run in or under `folder`. A sweep's own folder has none."""
    if not folder.is_dir() or (folder / "trials.csv").exists():
        return []
    patterns = [f"{'*/' * depth}{name}" for depth in range(DEEPEST + 1) for name in (METRICS, HPARAMS)]
    found = {file.parent for pattern in patterns for file in folder.glob(pattern)}
    runs = [run for run in found if (run / HPARAMS).exists() or run.name.startswith("version_")]
    return sorted(runs, key=lambda run: (run.parent, len(run.name), run.name))
