"""`load`, which turns the value of `data=` (a name, a path, a DataFrame or arrays) into a `RawData`."""

from dataclasses import replace
from functools import cache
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
    """Load a data set, and set its test rows apart.

    Args:
        data: the name of a built-in data set; the path of a table, an IDX folder or an .npz; a DataFrame; or a pair of
            (rows, ...) examples and (rows,) labels.
        label: the table column to predict. By default it is the one named label, class or target.
        test_data: a separate test set, in the same form as `data`. Without one, test rows are drawn from `data`.
        encoding: a text file's encoding. By default it is detected.
        decimal: a table's decimal mark, "point" or "comma". By default it is detected.
        more: the other attributes of `ReadOptions`.

    Returns:
        The unscaled features and the labels, with the test rows last.

    Raises:
        InputError: if the data cannot be read, or cannot be learnt from.

    Example:
        >>> examples, labels = np.arange(40.0).reshape(20, 2), ["cat", "dog"] * 10
        >>> source = load((examples, labels), test=0.2)
        >>> source.raw.shape, source.classes, source.n_test
        ((20, 2), ('cat', 'dog'), 4)
    """
    reading = ReadOptions(label, encoding, decimal, **more)
    if is_named(data) and data == "mnist" and test_data is None and reading == ReadOptions():
        return _load_mnist()
    if is_named(data) and data in TABLES:
        return _load_sklearn_table(data, _resolve_path(test_data, "test_data"), reading)
    data, test_data = _resolve_path(data, "data"), _resolve_path(test_data, "test_data")
    pairs = _read_arrays(data)
    if pairs is None:
        from experiments.data.tables.to_raw_data import read_table  # imported here to save pandas's start-up time

        return read_table(data, test_data, reading)
    for key in ("label", "group", "drop", "time", "dates"):
        if value := getattr(reading, key):
            raise InputError(
                f"{key}={as_text(value)} names a table's column, and this data is not a table. Leave it out."
            )
    if test_data is not None:
        if len(pairs) > 1 or not isinstance(test_data, tuple | list):
            raise InputError("test_data is for tables. Images and arrays keep their test set beside them.")
        pairs += _read_arrays(test_data) or []
    return from_arrays(pairs, str(data) if isinstance(data, Path) else "the data", reading)


def is_named(data: Any) -> bool:
    """Whether `data` names a built-in data set. A file or folder called iris, say, takes precedence over that table."""
    return isinstance(data, str) and (data in IMAGES or (data in TABLES and not Path(data).exists()))


@cache
def _load_mnist() -> RawData:
    """Its files are the package's own and never change, so a notebook's next sweep need not read them again."""
    source = from_arrays(idx.read_folder(MNIST), str(MNIST), ReadOptions())
    source.raw.flags.writeable = source.labels.flags.writeable = False
    return source


def _load_sklearn_table(name: str, test_data: Any, reading: ReadOptions) -> RawData:
    """Load a table that scikit-learn ships. Its classes get their names, and `class_values` keeps their numbers."""
    # Both are imported here to save start-up time.
    from sklearn import datasets

    from experiments.data.tables.to_raw_data import read_table

    bunch = getattr(datasets, f"load_{name}")(as_frame=True)
    source = read_table(bunch.frame, test_data, reading, name)
    if source.table["label"] != "target" or not source.classes or "target_names" not in bunch:
        return source
    return replace(source, classes=tuple(str(bunch.target_names[value]) for value in source.class_values))


def _resolve_path(data: Any, key: str) -> Any:
    """Turn a name or path into an existing `Path`, downloading if necessary. A non-string is returned as is."""
    if not isinstance(data, str):
        return data
    if data == "mnist":
        return MNIST
    if data in downloads.PUBLISHED:
        return downloads.fetch(data)
    path = Path(data).expanduser()
    if not path.exists():
        candidates = [*NAMED, *(str(sibling) for sibling in path.parent.glob("*"))]
        raise InputError(
            f"{key}={data}: there is no such file or folder.{did_you_mean(data, candidates)}\n"
            f"data takes {', '.join(NAMED)}, or the path of a table, an IDX folder or an .npz."
        )
    return path


def _read_arrays(data: Any) -> list[Pair] | None:
    """Read array data as its training pair and any test pair. Returns None if `data` is a table."""
    if isinstance(data, Path):
        if data.is_dir():
            return idx.read_folder(data)
        if name := idx.FILE_NAME.fullmatch(data.name):
            return idx.read_folder(data.parent, only=name["set"])
        return read_npz(data) if data.suffix.lower() == ".npz" else None
    if isinstance(data, tuple | list) and len(data) == 2:
        return None if hasattr(data[0], "columns") else [(np.asarray(data[0]), np.asarray(data[1]))]
    if not hasattr(data, "columns"):
        raise InputError("data takes a name, a path, a DataFrame, or a pair (examples, labels).")
    return None
