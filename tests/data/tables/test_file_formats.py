import bz2
import gzip
import io
import lzma
import pickle
import tarfile
import zipfile

import pandas as pd
import pytest

from mlpcore.errors import InputError
from tests.helpers import customers

TABLE = customers(60)
CLEAN = TABLE.to_csv(index=False, lineterminator="\n").encode()
ARFF = """% Customers, of the north
@RELATION customers
@ATTRIBUTE 'age' INTEGER
@attribute spend\treal
@attribute "plan"{basic, 'café', gold}
@attribute churn {yes,no}

@DATA
% the first
""" + "".join(f"{age}, {spend},'{plan}',{churn} % seen, once\n" for age, spend, plan, churn in TABLE.to_numpy())


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(table):
    table.to_excel(buffer := io.BytesIO(), index=False)
    return buffer.getvalue()


FILES = {
    "a.csv.bz2": bz2.compress(CLEAN),
    "a.csv.XZ": lzma.compress(CLEAN),
    "unpacked in transit.csv.gz": CLEAN,
    "text after all.xls": CLEAN.replace(b",", b"\t"),
    "a.zip": zipped({"a/": "", "a/a.csv": CLEAN, "__MACOSX/a/._a.csv": "\0", "a/README.txt": "Ours"}),
    "book.zip": zipped({"a.xlsx": workbook(TABLE)}),
    "a.parquet": TABLE.to_parquet(),
    "indexed.parquet": TABLE.set_index("age").to_parquet(),
    "a.arff": ARFF,
    "a.arff.gz": gzip.compress(ARFF.encode()),
}


@pytest.mark.parametrize("name", FILES)
def test_every_container_gives_the_same_data(read, name):
    source = read(FILES[name], name=name)
    assert source.fingerprint == read(CLEAN).fingerprint
    assert source.table["header"] == ["age", "spend", "plan", "churn"]


def test_arff_quotes_and_gaps(read):
    head = "@relation r\n@attribute 'x y' real\n@attribute class string\n@data\n"
    source = read(head + "1.5,'it\\'s, 5%'\n?,\"b\"\n" * 5, None)
    assert source.classes == ("b", "it's, 5%")
    assert pd.isna(source.raw).sum() == 5


REFUSED = {
    "a.xls": (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(99), "Excel workbook"),
    "a.ods": (zipped({"content.xml": ""}), "OpenDocument"),
    "a.pkl": (pickle.dumps(TABLE), "pickle"),
    "a.tar.gz": (gzip.compress(tarfile.TarInfo("a.csv").tobuf() + CLEAN), "tar archive"),
    "a.json": (TABLE.to_json(), "is JSON"),
    "lines.txt": (TABLE.to_json(orient="records", lines=True), "is JSON"),
    "svm.txt": ("0 1:0.4 2:0.3\n+1 2:-2.6\n" * 5, "LIBSVM"),
    "sparse.arff": ("@relation r\n@attribute x real\n@data\n{0 1}\n", "sparse ARFF"),
    "two.zip": (zipped({"train.csv": CLEAN, "test.csv": CLEAN}), "train.csv, test.csv"),
    "misnamed.csv": (TABLE.to_parquet(), "If it is xlsx, Parquet or a zip"),
    **{f"cut {name}": (FILES[name][:-30], "damaged") for name in ("a.csv.bz2", "a.csv.XZ", "a.zip", "a.parquet")},
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_is_not_read_is_refused_by_its_name(read, name):
    with pytest.raises(InputError, match=REFUSED[name][1]) as error:
        read(REFUSED[name][0], name=name)
    assert "encoding" not in str(error.value)


@pytest.mark.parametrize("name", ["a.bz2", "a.zip"])
def test_the_unpacked_size_is_limited(read, monkeypatch, name):
    monkeypatch.setattr("psutil.virtual_memory", lambda: type("Memory", (), {"available": 10**6}))
    content = CLEAN * 200
    with pytest.raises(InputError, match="memory"):
        read(bz2.compress(content) if name == "a.bz2" else zipped({"a.csv": content}), name=name)


@pytest.mark.parametrize("decimal", [None, "comma"])
def test_a_stored_number_is_never_read_again_as_text(read, decimal):
    table = pd.DataFrame({"x": 1.001, "text": "0,5", "mixed": [2.125, "1.234,5"] * 5, "label": ["a", "b"] * 5})
    source = read(workbook(table), None, "a.xlsx", decimal=decimal)
    assert set(map(tuple, source.raw)) == {(1.001, 0.5, 2.125), (1.001, 0.5, 1234.5)}
