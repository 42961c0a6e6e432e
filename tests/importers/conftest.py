import pytest

from experiments.findings.import_notes import read_runs
from tests.helpers import ROOT


@pytest.fixture
def runs_of(tmp_path):
    """Reads a table, or the export of that name, and gives its runs and the text of its notes."""

    def runs_of(table, *flags, **options):
        path = ROOT / "tests" / "fixtures" / "exports" / table if isinstance(table, str) else tmp_path / "runs.csv"
        if not isinstance(table, str):
            table.to_csv(path, index=False)
        runs, notes = read_runs(path, *flags, **options)
        return runs, " ".join(note.text for note in notes)

    return runs_of
