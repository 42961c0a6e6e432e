"""What must retrain a function that is given from Python, and what must not."""

import pytest

from experiments.objectives.user_code.fingerprint import fingerprint
from experiments.objectives.user_code.module_snapshot import ModuleSnapshot

CELL = """
import functools, numpy as np, pandas as pd
SCALE, NAMES = 2, {"a", "b"}
TABLE = pd.DataFrame({"x": [1.5, 2.5], "kind": ["u", "v"]})
UNUSED = 0

class Net:
    def width(self):
        return 8

@functools.cache
def rows():
    return np.ones(3)

def train(lr, depth=4):
    return SCALE * Net().width() * rows().sum() + TABLE["x"].sum() + len(NAMES) - lr
"""


def digest(cell, file="<cell 1>"):
    exec(compile(cell, file, "exec"), names := {"__name__": "__main__"})
    return fingerprint(names["train"], ModuleSnapshot())


@pytest.mark.parametrize(
    ("old", "new"),
    [("2, {", "3, {"), ('"b"', '"c"'), ("2.5", "2.6"), ('"v"', '"w"'), ("8", "9"), ("ones", "zeros"),
     ("=4", "=5"), ("- lr", "+ lr")],
)  # fmt: skip
def test_an_edit_to_anything_that_it_reaches_counts(old, new):
    assert digest(CELL.replace(old, new)) != digest(CELL)


def test_running_the_cell_again_with_a_remark_or_an_unused_change_does_not():
    assert digest("# a remark\n" + CELL.replace("UNUSED = 0", "UNUSED = 1"), "<cell 2>") == digest(CELL)
