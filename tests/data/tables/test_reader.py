import csv
import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from experiments.data.loading import load
from experiments.data.tables.number_parsing import parse
from mlpcore.errors import InputError
from tests.helpers import customers

TABLE = customers(60)
CLEAN = TABLE.to_csv(index=False, lineterminator="\n")
HEADER, BODY = CLEAN.split("\n", 1)


def with_column(values, name="extra"):
    return TABLE.assign(**{name: values}).to_csv(index=False)


def test_a_clean_table_gives_these_features(read):
    source = read(CLEAN)
    expected = np.column_stack([TABLE["age"], TABLE["spend"], pd.get_dummies(TABLE["plan"]), TABLE["churn"] == "yes"])
    assert sorted(np.column_stack([source.raw, source.labels]).tolist()) == sorted(expected.tolist())
    assert (source.classes, source.n_test) == (("no", "yes"), 12)
    assert source.test_rows[1].mean() == pytest.approx(source.labels.mean(), abs=0.05)


FORMS = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "   "),
    "decimal commas": TABLE.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": TABLE.to_csv(index=False, decimal=","),
    "all quoted": TABLE.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "UTF-16": CLEAN.encode("utf-16"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Customers of the north, 2024\n\n" + CLEAN,
    "title with separators": "Customers, north, 2024, final\n" + CLEAN,
    "padded title": "Customers,,,\nExported,2024-01-01,,\n,,,\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "saved index": TABLE.to_csv(),
    "R's row names": TABLE.to_csv(index_label=False),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "stray spaces and case": HEADER.upper().replace(",", " , ") + "\n" + BODY.replace(",", " , "),
    "mixed case": CLEAN.replace("gold", "Gold", 3).replace("yes", "YES", 2),
    "another accent, and a full stop": CLEAN.replace("é", "e\u0301", 2).replace("yes", "yes.", 1),
    "Windows money": TABLE.assign(spend=TABLE["spend"].map("£{}".format)).to_csv(index=False).encode("cp1252"),
    "tickets": with_column([f"PC {n}" if n % 7 == 0 else 37 * n for n in range(60)]),
    "money": TABLE.assign(spend=TABLE["spend"].map("${:,.2f}".format)).to_csv(index=False),
    "a total below": CLEAN + "Total,12345.6,,\n",
    "identifier": with_column(np.random.default_rng(0).permutation(9000)[:60], "customerID"),
    "codes": with_column([f"C-{n}" for n in range(60)]),
    "free text": with_column([f"rang about order {n}, twice" for n in range(60)]),
    **{
        f"dates as {form}": with_column(pd.date_range("2024-01-05", periods=6).repeat(10).strftime(form))
        for form in ("%Y-%m-%d", "%d/%m/%Y", "%d.%m.%y", "%b %d, %Y", "%d %B %Y", "%Y%m%d", "%Y-%m-%dT%H:%M:%S")
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_a_table_as_people_save_it_is_the_same_data(read, form):
    source, clean = read(FORMS[form]), read(CLEAN)
    assert source.fingerprint == clean.fingerprint
    assert source.table["columns"][-1].categories == ["basic", "café", "gold"]


def test_no_header_a_workbook_and_a_data_frame_are_the_same_data(read, tmp_path):
    TABLE.to_excel(tmp_path / "book.xlsx", startrow=2, startcol=1, index=False)
    others = [read(BODY, "4"), load(str(tmp_path / "book.xlsx"), "churn"), load(TABLE, "churn")]
    others.append(load((TABLE.drop(columns="churn"), TABLE["churn"])))
    assert {source.fingerprint for source in others} == {read(CLEAN).fingerprint}


@given(
    st.lists(st.floats(-1e9, 1e9).map(lambda value: round(value, 4) + 0.0) | st.none(), min_size=12, max_size=12),
    st.lists(
        st.text('abc ,;"é\n', min_size=2, max_size=5).map(lambda word: f"x{word}x"),
        min_size=2,
        max_size=2,
        unique_by=lambda word: tuple(word.split()),
    ),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), ("\t", ","), ("|", ".")]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_what_is_written_is_read(read, values, names, style, encoding):
    table = pd.DataFrame({"x": np.array(values, float), "y": np.arange(12) + 0.25, "class": names * 6})
    source = read(table.to_csv(index=False, sep=style[0], decimal=style[1]).encode(encoding), None)
    order = source.raw[:, -1].argsort()
    assert np.array(source.classes)[source.labels[order]].tolist() == names * 6
    if table["x"].notna().any():
        np.testing.assert_array_equal(source.raw[order, 0], table["x"])


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["-1", "1"], ("-1", "1")),
        (["10", "9", "10.0"], ("9", "10")),
        (["01", "1"], ("01", "1")),
        (["0.5", "1.5"], ("0.5", "1.5")),
        (["None", "NA", "EU"], ("EU", "NA", "None")),
        (["TRUE", "FALSE"], ("FALSE", "TRUE")),
        (["90071992547409931", "90071992547409932"], ("90071992547409931", "90071992547409932")),
    ],
)
def test_labels_are_kept_as_they_are_meant(read, labels, classes):
    assert read(with_column(labels * (60 // len(labels)), "churn")).classes == classes


def test_a_name_alone_does_not_make_a_date_and_a_number_for_the_label_means_no_header(read):
    assert read(with_column(np.arange(60) % 9, "days since due date")).raw.shape == (60, 6)
    assert len(read("rare,odd,maybe\n" + "low,high,maybe\nhigh,low,no\n" * 5, "3").raw) == 11


def test_missing_cells_are_counted_and_late_surprises_are_not_misread(read):
    long = customers(1000).astype({"age": object})
    long.loc[[3, 900, 950], "age"] = ["", "n/a", "?"]
    source = read(long.to_csv(index=False))
    assert np.isnan(source.raw).sum() == 3
    assert any("missing numbers (3)" in note for note in source.notes)
    long.loc[990, "age"] = "forty"
    with pytest.raises(InputError, match="line 992: 'forty' in column age"):
        read(long.to_csv(index=False))


def test_categories_come_from_the_training_rows_alone(read, tmp_path):
    TABLE.assign(plan="new")[::-1].iloc[:, ::-1].to_csv(tmp_path / "test.csv", index=False)
    source = read(CLEAN, test_data=str(tmp_path / "test.csv"))
    assert source.raw.shape == (120, 5)
    assert not source.test_rows[0][:, 2:].any()
    assert source.test_rows[0][:, 0].tolist() == TABLE["age"].tolist()[::-1]


def test_an_ambiguous_number_is_asked_about(read):
    content = "x;label\n" + "".join(f"1.{n}25;{n % 2}\n" for n in range(10))
    with pytest.raises(InputError, match="decimal=point or decimal=comma"):
        read(content, None)
    assert (read(content, None, decimal="comma").raw.min(), read(content, None, decimal="point").raw.min()) == (
        1025,
        1.025,
    )


@pytest.mark.parametrize(
    ("cell", "mark", "value"),
    [("1,234.5", ".", 1234.5), ("1.234,5", ",", 1234.5), ("1 234,5 €", ",", 1234.5), ("(12)", ".", -12),
     ("−3%", ".", -3), ("-$1.5", ".", -1.5), ("1,5", ".", None), ("1.2.3", ",", None), ("1_0", ".", None)],
)  # fmt: skip
def test_numbers(cell, mark, value):
    assert parse(cell, mark) == value


@pytest.mark.parametrize(
    ("content", "label", "words"),
    [
        (CLEAN, None, r"label=churn \(2 values\)"),
        (CLEAN, "chrun", "Did you mean churn"),
        (with_column("yes", "churn"), "churn", "single class"),
        ("x,label\n" + "".join(f"{n % 7},c{n}\n" for n in range(40)), None, "most are too rare"),
        (CLEAN + "1,2,gold,yes,surplus\n", "churn", "line 62: 5 cells"),
        (CLEAN + "1,gold,yes\n", "churn", "line 62: 3 cells"),
        (CLEAN + "inf,2,gold,yes\n", "churn", "infinite"),
        (CLEAN + '1,2,"gold,yes\n3,4,gold,no\n', "churn", "line 62|quote"),
        (CLEAN.replace("spend", "age"), "churn", "two columns named"),
        ("x,label\n" + "".join(f"{n}.5,c{n // 3}\n" for n in range(3003)), None, "limit is 1,000"),
        (HEADER + "\n" + BODY.replace(".", ","), "churn", "4 names, but rows have 5"),
        ("", None, "empty"),
        (HEADER, "churn", "no rows"),
        ("<!DOCTYPE html>\n<p>Not found, sorry", None, "error page"),
        (gzip.compress(CLEAN.encode())[:-30], "churn", "truncated"),
        (bytes(range(256)), None, "text"),
    ],
    ids=lambda value: str(value)[-20:].encode("unicode_escape").decode() if not isinstance(value, bytes) else "bytes",
)
def test_a_table_that_cannot_be_learnt_from_says_why(read, content, label, words):
    with pytest.raises(InputError, match=words):
        read(content, label)
