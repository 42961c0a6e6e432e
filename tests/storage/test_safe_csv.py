import pandas as pd

from experiments.storage.safe_csv import from_csv, to_csv


def test_defusing_formulas_loses_nothing_and_spares_numbers():
    table = pd.DataFrame({"name": ["=1", "'=1", "-x", "-1.5e-3", "it's", "NA"]})
    assert to_csv(table).decode().split() == ["name", "'=1", "''=1", "'-x", "-1.5e-3", "it's", "NA"]
    pd.testing.assert_frame_equal(from_csv(to_csv(table)), table)
