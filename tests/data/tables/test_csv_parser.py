import numpy as np
import pytest

from experiments.data.loading import load
from experiments.data.tables import csv_parser
from mlpcore.errors import InputError
from tests.helpers import customers


def test_a_table_read_in_chunks_is_the_same_table(tmp_path, monkeypatch):
    table = customers(900).assign(late_fraction=np.arange(900) % 7, late_gap=np.arange(900) % 5).astype(object)
    table.loc[800, "late_fraction"], table.loc[850, "late_gap"] = 0.5, "NA"
    table.to_csv(path := tmp_path / "long.csv", index=False)
    whole = load(path, "churn")
    monkeypatch.setattr(csv_parser, "CHUNK_CELLS", 600)
    assert load(path, "churn").fingerprint == whole.fingerprint
    assert (whole.raw == 0.5).any()
    assert np.isnan(whole.raw).sum() == 1


@pytest.mark.parametrize("line", [401, 402, 403, 450])  # a chunk starts with 402
def test_a_row_with_a_cell_too_many_is_refused_wherever_a_chunk_ends(tmp_path, monkeypatch, line):
    lines = customers(900).to_csv(index=False).splitlines()
    lines[line - 1] += ",9"
    (path := tmp_path / "long.csv").write_text("\n".join(lines), "utf-8")
    monkeypatch.setattr(csv_parser, "CHUNK_CELLS", 399)
    with pytest.raises(InputError, match=f"line {line}: 5 cells"):
        load(path, "churn")
