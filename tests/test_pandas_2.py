"""Calls whose meaning differs between pandas 2, which hosted notebooks have, and pandas 3."""

import ast

import pytest

from tests.helpers import ROOT


def differing_calls(source):
    """The line of each such call, and what to write there."""
    if not any(name in source for name in (".groupby(", ".pivot_table(", ".select_dtypes(")):
        return
    for call in ast.walk(ast.parse(source)):
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)):
            continue
        is_grouping = call.func.attr in ("groupby", "pivot_table") and ast.unparse(call.func.value) != "itertools"
        if is_grouping and "observed" not in [keyword.arg for keyword in call.keywords]:
            yield call.lineno, "add observed=True, or pandas 2 makes a group of each unused category"
        if call.func.attr == "select_dtypes":
            arguments = " ".join(map(ast.unparse, [*call.args, *call.keywords]))
            if "str" in arguments or "object" in arguments:
                yield call.lineno, "exclude the other types, since text is object in pandas 2 and str in pandas 3"


def test_the_source_has_none():
    files = [path for folder in ("experiments", "examples") for path in (ROOT / folder).rglob("*.py")]
    found = [f"{path}:{line}: {fix}" for path in files for line, fix in differing_calls(path.read_text("utf-8"))]
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    ("source", "n_found"),
    [
        ("table.groupby('a', observed=True).max().groupby('b', sort=False)", 1),
        ("table.pivot_table(index='a')", 1),
        ("table.select_dtypes('str'), table.select_dtypes(exclude=[object])", 2),
        ("itertools.groupby(rows), table.select_dtypes('number')", 0),
    ],
)
def test_they_are_found(source, n_found):
    assert len(list(differing_calls(source))) == n_found
