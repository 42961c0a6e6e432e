"""What `data=` stands for."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from experiments.data.arrays import Pair, from_arrays, read_npz
from experiments.data.images import downloads, idx
from experiments.data.raw_data import RawData, ReadOptions
from mlpcore.errors import InputError, did_you_mean
from mlpcore.keys import as_text

MNIST = Path(__file__).parent / "mnist"
IMAGES = ("mnist", *downloads.PUBLISHED)
TABLES = ("iris", "wine", "breast_cancer", "digits", "diabetes")  # scikit-learn ships them
NAMED = (*IMAGES, *TABLES)


def load(
    data: Any,
    label: str | None = None,
    test_data: Any = None,
    encoding: str | None = None,
    decimal: str | None = None,
    **more: Any,
) -> RawData:
    """Read a named set, a path, a DataFrame, or a pair of examples and labels. `more` is the rest of `ReadOptions`."""
    reading = ReadOptions(label, encoding, decimal, **more)
    if is_named(data) and data in TABLES:
        return _shipped(data, _located(test_data, "test_data"), reading)
    data, test_data = _located(data, "data"), _located(test_data, "test_data")
    pairs = _pairs(data)
    if pairs is None:
        from experiments.data.tables.to_examples import read_table  # pandas is slow to import

        return read_table(data, test_data, reading)
    for key in ("label", "group", "drop"):
        if value := getattr(reading, key):
            raise InputError(
                f"{key}={as_text(value)} names a table's column, and this data is not a table. Leave it out."
            )
    if test_data is not None:
        if len(pairs) > 1 or not isinstance(test_data, tuple | list):
            raise InputError("test_data is for tables. Images and arrays keep their test set beside them.")
        pairs += _pairs(test_data) or []
    return from_arrays(pairs, str(data) if isinstance(data, Path) else "the data", reading)


def is_named(data: Any) -> bool:
    """Whether it is a set's name. A table's name gives way to a file or folder that has it."""
    return isinstance(data, str) and (data in IMAGES or (data in TABLES and not Path(data).exists()))


def _shipped(name: str, test_data: Any, reading: ReadOptions) -> RawData:
    """Classes are shown by name, and keep scikit-learn's numbers as their values."""
    from sklearn import datasets

    from experiments.data.tables.to_examples import read_table

    shipped = getattr(datasets, f"load_{name}")(as_frame=True)
    source = read_table(shipped.frame, test_data, reading, name)
    if source.table["label"] != "target" or not source.classes or "target_names" not in shipped:
        return source
    return replace(source, classes=tuple(str(shipped.target_names[value]) for value in source.class_values))


def _located(data: Any, key: str) -> Any:
    if not isinstance(data, str):
        return data
    if data == "mnist":
        return MNIST
    if data in downloads.PUBLISHED:
        return downloads.fetch(data)
    path = Path(data).expanduser()
    if not path.exists():
        near = [*NAMED, *(str(sibling) for sibling in path.parent.glob("*"))]
        raise InputError(
            f"{key}={data}: there is no such file or folder.{did_you_mean(data, near)}\n"
            f"data takes {', '.join(NAMED)}, or the path of a table, an IDX folder or an .npz."
        )
    return path


def _pairs(data: Any) -> list[Pair] | None:
    """None for a table."""
    if isinstance(data, Path):
        if data.is_dir():
            return idx.read_folder(data)
        if name := idx.NAME.fullmatch(data.name):
            return idx.read_folder(data.parent, only=name["set"])
        return read_npz(data) if data.suffix.lower() == ".npz" else None
    if isinstance(data, tuple | list) and len(data) == 2:
        return None if hasattr(data[0], "columns") else [(np.asarray(data[0]), np.asarray(data[1]))]
    if not hasattr(data, "columns"):
        raise InputError("data takes a name, a path, a DataFrame, or a pair (examples, labels).")
    return None
