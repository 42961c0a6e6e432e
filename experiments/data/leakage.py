"""Data leakage checks: duplicate rows, ids on both sides of a split, and features that give the label away.

Each of these makes held-out rows easier to predict than new rows will be.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from experiments.data.raw_data import RawData
from mlpcore.arrays import Array

# Single columns are examined on a sample of about this many cells, within these bounds on its rows.
SAMPLE_CELLS = 2_000_000
MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS = 200, 4000
MIN_DUPLICATE_FRACTION = 0.02  # of the held-out rows, beyond the duplicates that chance explains
MIN_SHARED_ID_FRACTION = 0.1  # of the held-out rows
MIN_DISTINCT_IDS = 10  # a column with fewer values is categorical, whatever it is called
NEIGHBOURS = (-3, -2, -1, 1, 2, 3)  # offsets from a row, once the rows are sorted by one column
# A column leaks the label if it alone cuts the error to this fraction of a constant prediction's error.
MAX_ERROR_RATIO = {"classes": 0.03, "regression": 0.01}
MIN_EVIDENCE = 20  # mistakes of the constant prediction or, in a regression, rows
MAX_REPORTED = 2  # leaks of each kind

Splits = dict[str, tuple[Array, Array]]  # for "test" and "validation": the training rows and the held-out rows


class Leak(NamedTuple):
    """A warning about possible leakage.

    Attributes:
        text: the warning, in a sentence or two.
        key: the key that would remove the leak, "group" or "drop". None if no key would.
        column: the column to give as that key's value.
    """

    text: str
    key: str | None = None
    column: str | None = None


def find_leaks(source: RawData, validating: Array) -> list[Leak]:
    """Look for signs of data leakage.

    Args:
        source: the data set.
        validating: (source.n_fit,) a mask of one seed's validation rows.

    Returns:
        At most one warning about duplicate rows, then up to two about shared ids, then up to two about columns that
        predict the label on their own.

    Example:
        >>> labels = np.arange(100) % 2
        >>> raw = np.column_stack([np.arange(100.0), labels])  # feature 1 is the label itself
        >>> source = RawData(raw, labels, classes=("no", "yes"), n_test=0)
        >>> [leak.text[:35] for leak in find_leaks(source, validating=np.arange(100) >= 80)]
        ['Feature 1 alone gives the class of ']
    """
    fitting = np.arange(source.n_fit)
    splits = {
        "test": (fitting, np.arange(source.n_fit, len(source.raw))),
        "validation": (fitting[~validating], fitting[validating]),
    }
    splits = {name: (training, held) for name, (training, held) in splits.items() if len(held)}
    columns = {} if source.image_shape else _sampled_columns(source)
    shared_ids = list(_shared_ids(source, splits))[:MAX_REPORTED]
    reported = {leak.column for leak in shared_ids}
    labels = source.labels[_sample(source)]
    label_leaks = []
    if len(columns) > 1:  # a table's only feature is meant to predict the label on its own
        for name, values in columns.items():
            if name not in reported and (leak := _label_leak(source, name, values, labels)):
                label_leaks.append(leak)
    return [*_duplicate_rows(source, splits, columns), *shared_ids, *label_leaks[:MAX_REPORTED]]


def _duplicate_rows(source: RawData, splits: Splits, columns: dict[str, Array]) -> Iterator[Leak]:
    """Warn of held-out rows that also occur in training, beyond the repeats that a few categories give by chance."""
    hashes = np.array([hash(row.tobytes()) for row in source.raw])
    frequencies = (np.unique(values, return_counts=True)[1] / len(values) for values in columns.values())
    # The probability that two random rows are equal, if the columns are independent.
    two_agree = np.prod([np.square(frequency).sum() for frequency in frequencies]) if columns else 0.0
    for name, (training, held) in splits.items():
        copies = int(np.isin(hashes[held], hashes[training]).sum())
        by_chance = 1 - (1 - two_agree) ** len(training)
        if copies >= max(3, len(held) * (MIN_DUPLICATE_FRACTION + 3 * by_chance)):
            yield Leak(
                f"{copies:,} of the {len(held):,} {name} rows have the same features as a training row, which flatters "
                "every score. Unless new rows will repeat old ones too, remove the copies."
            )
            return


def _shared_ids(source: RawData, splits: Splits) -> Iterator[Leak]:
    """Warn of each id column, such as a patient number, whose held-out values also occur in training."""
    grouped = source.groups is not None
    for column, ids in source.ids.items():
        if len(np.unique(ids)) < MIN_DISTINCT_IDS:
            continue
        if source.groups is not None and (ids != source.groups).any():  # the user has grouped by another column
            continue
        for name, (training, held) in splits.items():
            known = int(np.isin(ids[held], ids[training]).sum())
            if known < MIN_SHARED_ID_FRACTION * len(held):
                continue
            text = f"{known:,} of the {len(held):,} {name} rows have a {column} that is also in training"
            if grouped:
                yield Leak(f"{text}, since test_data is taken as it is. Keep each {column} in one of the two files.")
            else:
                yield Leak(f"{text}, so a new {column} may fare worse. To keep each on one side:", "group", column)
            break


def _label_leak(source: RawData, name: str, values: Array, labels: Array) -> Leak | None:
    """Warn if a nearest-neighbour model on this one column predicts the label almost perfectly."""
    labels = labels[np.argsort(values, kind="stable")]
    reach = max(NEIGHBOURS)
    padded = np.pad(labels, reach, "reflect")
    near = np.array([padded[reach + step : reach + step + len(labels)] for step in NEIGHBOURS])  # (neighbours, rows)
    if source.classes:
        mistakes = ((near == labels).mean(axis=0) < 0.5).sum()
        baseline = len(labels) - np.bincount(labels).max()  # the mistakes of always predicting the commonest class
        found = baseline >= MIN_EVIDENCE and mistakes <= MAX_ERROR_RATIO["classes"] * baseline
        how = f"gives the class of {1 - mistakes / len(labels):.1%} of the rows"
    else:
        error, baseline = np.square(np.median(near, axis=0) - labels).mean(), labels.var()
        found = len(labels) >= MIN_EVIDENCE and error < MAX_ERROR_RATIO["regression"] * baseline
        how = f"explains {1 - error / baseline:.1%} of the target's variance" if found else ""
    if not found:
        return None
    text = f"{name} alone {how}. If it is not known until the label is, it is a leak"
    return Leak(f"{text}:", "drop", name) if source.table else Leak(f"{text}.")


def _sample(source: RawData) -> Array:
    """Sample row indices, at most one from each group. They are shuffled, as a file may be sorted by its label."""
    rows = np.random.default_rng(0).permutation(source.n_fit)
    if source.groups is not None:
        rows = rows[np.sort(np.unique(source.groups[rows], return_index=True)[1])]
    return rows[: np.clip(SAMPLE_CELLS // max(1, source.raw.shape[1]), MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS)]


def _sampled_columns(source: RawData) -> dict[str, Array]:
    """Return each column's values in the sampled rows. A one-hot column is collapsed to its category's number."""
    raw, columns, at = source.raw[_sample(source)], {}, 0
    for name, categories in source.table.get("columns", [(f"Feature {n}", None) for n in range(raw.shape[1])]):
        width = 1 if categories is None else len(categories)
        columns[name] = raw[:, at] if categories is None else raw[:, at : at + width] @ np.arange(1, width + 1)
        at += width
    return columns
