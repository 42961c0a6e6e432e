"""Rows that are not data, and rows of data that look like them."""

import pandas as pd
import pytest

from mlpcore.errors import InputError
from tests.helpers import customers

TABLE = customers(60)
CLEAN = TABLE.to_csv(index=False, lineterminator="\n")
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
TOP, BOTTOM = "".join(ROWS[:25]), "".join(ROWS[25:])


def summary(rows, word, label="", how="sum"):
    return f"{rows['age'].agg(how):.2f},{rows['spend'].agg(how):.2f},{word},{label}\n"


WITH_NON_DATA_LINES = {
    "savetxt": ("# " + CLEAN.replace(",", " "), "comment mark"),
    "savetxt with commas": ("# " + CLEAN, "comment mark"),
    "a mark with no space": ("%" + CLEAN, "comment mark"),
    "savetxt with remarks": ("# our very own churn\n# " + CLEAN.replace(",", " ") + "# the end\n", "comments: line 63"),
    "another mark": ("! " + CLEAN.replace(",", " "), "comment mark"),
    "a remark below": (f"# {HEADER}# years,€,-,-\n{TOP}{BOTTOM}".replace(",", " "), "comments: line 2"),
    "a long preamble": ("# made by us, for you\n" * 400 + CLEAN, "above the table"),
    "a row commented out": (HEADER + TOP + "#" + ROWS[0] + BOTTOM, "comments: line 27"),
    "header again": (HEADER + TOP + HEADER + BOTTOM, "repeated header: line 27"),
    "header twice": (HEADER + CLEAN, "header.*: line 2"),
    "joined files": ("\ufeff# " + HEADER + TOP + "\ufeff# " + HEADER.upper() + BOTTOM, "repeated header"),
    "units": (HEADER + "years,€,-,-\n" + TOP + BOTTOM, "units: line 2"),
    "no units": (HEADER + "-,-,,\n" + TOP + BOTTOM, "units: line 2"),
    "a short total": (CLEAN + "Total: 60 rows\n", "totals: line 62"),
    "types": (HEADER + "int,float,str,str\n" + TOP + HEADER + "int,float,str,str\n" + BOTTOM, "units: line 2"),
    "Orange": ((HEADER + "c,c,d,no yes\n,,,class\n" + TOP + BOTTOM).replace(",", "\t"), "units: lines 2, 3"),
    "total": (CLEAN + summary(TABLE, "Grand total", "60"), "totals.*line 62"),
    "total as the label": (CLEAN + summary(TABLE, "", "TOTAL"), "totals.*line 62"),
    "margins": (CLEAN + summary(TABLE, "All", "no"), "totals.*line 62"),
    "a stale total": (CLEAN + summary(customers(70), "Total", "no"), "totals.*line 62"),
    "total first": (HEADER + summary(TABLE, "All", "Total") + TOP + BOTTOM, "totals.*line 2"),
    "total with no word": (CLEAN + summary(TABLE, "", "no"), "totals.*line 62"),
    "mean and more": (CLEAN + summary(TABLE, "Mean", "no", "mean") + summary(TABLE, "SD", "no", "std"), "62, 63"),
    "subtotals": (
        HEADER + TOP + summary(TABLE[:25], "Subtotal", "no") + BOTTOM + summary(TABLE[25:], "Subtotal", "no"),
        "totals.*lines 27, 63",
    ),
}


@pytest.mark.parametrize("name", WITH_NON_DATA_LINES)
def test_a_row_that_is_not_data_is_skipped_with_a_note(read, name):
    source = read(WITH_NON_DATA_LINES[name][0])
    assert source.fingerprint == read(CLEAN).fingerprint
    assert source.table["header"] == ["age", "spend", "plan", "churn"]
    assert pd.Series(source.notes).str.contains(WITH_NON_DATA_LINES[name][1]).any()


@pytest.mark.parametrize("line", ["# a remark\n", HEADER], ids=["comment", "header"])
def test_a_non_data_line_is_found_past_the_first_million_characters(read, line):
    top = TOP * (1_000_000 // len(TOP) + 1)
    source = read(HEADER + top + line + BOTTOM)
    assert len(source.raw) == top.count("\n") + 35
    assert any(note.endswith(f"line {len(top.splitlines()) + 2}") for note in source.notes)


def test_tabs_that_line_columns_up_are_one_separator(read):
    lines = CLEAN.replace(",", "\t").splitlines(keepends=True)
    for step in (1, 2, 50):
        aligned = [
            line.replace("\t", "\t\t", 1) if at % step == step - 1 and at else line for at, line in enumerate(lines)
        ]
        assert read("".join(aligned)).fingerprint == read(CLEAN).fingerprint
    assert pd.isna(read("".join(lines) + "30\t\tgold\tno\n").raw).sum() == 1


LOOKALIKES = {
    "a firm called Total": CLEAN + "41,52.5,Total,no\n",
    "a grade called Average": CLEAN.replace("gold", "Average") + "33,12.5,Average,no\n",
    "sorted, with Average last": "x,grade,churn\n" + "1,A,no\n3,B,yes\n" * 9 + "2,Average,no\n" * 4,
    "a kind called total": "x,kind,churn\n" + "1,a,no\n0,b,yes\n1,total,no\n1,a,no\n1,b,yes\n1,total,no\n1,a,no\n" * 4,
    "a class called total": CLEAN.replace("yes", "total") + "41,52.5,,total\n",
    "a large last row": CLEAN + "4000,9000,gold,no\n",
    "a first row with no numbers": HEADER + "?,NA,gold,no\n" + TOP + BOTTOM,
    "colours": "plan,age,churn\n" + "#ff0000,3,no\n# 12,4,yes\n#N/A,5,no\n" * 5,
    "a remark inside a cell": "age,say,churn\n" + '3,"well\n# age,say,churn\n",no\n4,so,yes\n' * 5,
    "a column called #": "# age churn\n" + "".join(f"{at} {at % 7} {'no' if at % 2 else 'yes'}\n" for at in range(20)),
}


@pytest.mark.parametrize("name", LOOKALIKES)
def test_a_row_of_data_is_never_skipped(read, name):
    source = read(LOOKALIKES[name])
    assert not [note for note in source.notes if "skipped" in note]
    assert len(source.raw) == sum(line.endswith(("no", "yes", "total")) for line in LOOKALIKES[name].splitlines())


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (HEADER + TOP + "spend,age,plan,churn\n" + BOTTOM, "line 27: the header comes again"),
        (HEADER + "forty,12.5,new,no\n" + TOP + BOTTOM, "line 2: 'forty'"),
        ("churn their age spend\n" + "no 1 2\nyes 3 4\n" * 5, "4 names, but rows have 3"),
    ],
    ids=["order", "word", "spaces"],
)
def test_what_could_be_data_is_asked_about(read, content, words):
    with pytest.raises(InputError, match=words):
        read(content)
