"""Loading of examples that are already arrays: from IDX files, from an .npz, or from Python."""

import math
import zipfile
import zlib
from pathlib import Path

import numpy as np

from experiments.core.limits import check_memory
from experiments.data import targets
from experiments.data.raw_data import RawData, ReadOptions, order_test_rows_last
from experiments.data.targets import Target
from mlpcore.arrays import Array
from mlpcore.errors import InputError

Pair = tuple[Array, Array]  # examples, (rows, ...), and their labels, (rows,)
MEMORY_PER_ARRAY_BYTE = 3  # allows for the copies that are made while arrays are loaded


def read_npz(path: Path) -> list[Pair]:
    """Read an .npz in Keras's layout: x_train and y_train, then x_test and y_test if there is a test set."""
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        check_memory(MEMORY_PER_ARRAY_BYTE * size, str(path), "Use fewer examples.")
        with np.load(path) as saved:
            arrays = {name.lower(): saved[name] for name in saved.files}
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, MemoryError) as error:
        raise InputError(
            f"{path} is truncated, or is not an .npz of plain arrays ({error}).\nFetch or save it again."
        ) from None
    splits = ["train", "test"] if {"x_test", "y_test"} & set(arrays) else ["train"]
    required = [f"{part}_{split}" for split in splits for part in "xy"]
    if missing := [name for name in required if name not in arrays]:
        raise InputError(
            f"{path} has no {' or '.join(missing)}; it holds {', '.join(list(arrays)[:8])}.\n"
            "Save it with numpy.savez(path, x_train=..., y_train=..., x_test=..., y_test=...)."
        )
    return [(arrays[f"x_{split}"], arrays[f"y_{split}"]) for split in splits]


def from_arrays(pairs: list[Pair], what: str, reading: ReadOptions) -> RawData:
    """Validate arrays and combine them into a `RawData`.

    Args:
        pairs: the training set, then the test set if one was given. Examples with two or three axes are images.
        what: the name of the data in error messages.
        reading: gives the task, and the fraction of test rows to draw if no test set was given.
    """
    pairs = [
        _validate(x, y, f"{what}, {split} set") for (x, y), split in zip(pairs, ("training", "test"), strict=False)
    ]
    shape, test_shape = pairs[0][0].shape[1:], pairs[-1][0].shape[1:]
    if shape != test_shape:
        raise InputError(f"{what}: training examples are {shape} and test examples {test_shape}. Use one size.")
    raw = np.concatenate([x.reshape(len(x), math.prod(shape)) for x, _ in pairs])
    n_given_test = len(raw) - len(pairs[0][0])
    target = _encode_target(np.concatenate([y for _, y in pairs]), n_given_test, reading.task, what)
    notes = tuple(targets.check(target, n_given_test, f"The label of {what}"))
    order, n_test = order_test_rows_last(target, n_given_test, reading.test)
    raw = raw if n_given_test else raw[order]
    if len(shape) == 1:
        image_shape = None
    elif shape[2:] == (1,):  # one channel is a greyscale image
        image_shape = shape[:2]
    else:
        image_shape = shape
    return RawData(raw, target.labels[order], target.classes, n_test, image_shape, {}, notes, target.values)


def _encode_target(y: Array, n_test: int, task: str, what: str) -> Target:
    """Decide whether `y` holds classes or regression targets, and encode it."""
    numeric = y.dtype.kind in "iuf"
    if task != "regression":
        values, labels = np.unique(y, return_inverse=True)
        classes = tuple(str(value).removesuffix(".0") if numeric else str(value) for value in values)
        if task == "classification" or not (numeric and targets.is_continuous(classes, labels, n_test)):
            return Target(labels, classes, tuple(values.tolist()))
    if not numeric or not np.isfinite(y).all():
        raise InputError(f"A regression needs finite numbers, and some labels of {what} are not. Correct them.")
    return Target(y.astype(float))


def _validate(x: Array, y: Array, what: str) -> Pair:
    """Validate one split, and return it with numeric examples and one-dimensional labels."""
    if x.dtype.kind not in "biuf" or not 2 <= x.ndim <= 4 or not x.size:
        raise InputError(f"{what}: expected numbers, a row or an image each, and found {x.dtype} {x.shape}.")
    if y.ndim == 2 and y.shape[1] == 1:
        y = y[:, 0]
    elif y.ndim == 2 and np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all():  # one-hot labels
        y = y.argmax(axis=1)
    if y.ndim != 1:
        raise InputError(f"{what}: expected one label for each example, and found an array of {y.shape}.")
    if len(x) != len(y):
        raise InputError(f"{what}: {len(x):,} examples but {len(y):,} labels. Use the labels that belong to them.")
    if any(label is None or label != label for label in set(y.tolist())):  # only NaN differs from itself
        raise InputError(f"{what}: some labels are missing. Remove those examples.")
    if x.dtype.kind == "f" and (np.isinf(x).any() or (x.ndim > 2 and np.isnan(x).any())):
        raise InputError(f"{what}: some values are not finite. Replace them with numbers.")
    if x.dtype == bool:
        x = x.astype(np.uint8)
    if y.dtype.kind in "OS":  # objects or bytes
        y = y.astype(str)
    return x, y
