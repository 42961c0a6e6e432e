"""Data leakage checks: duplicate rows, shared ids, neighbours in time, and features that give the label away.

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
# Neighbours in time are alike if their labels differ by less than random rows' do, by this share and beyond chance.
MIN_LIKENESS = 0.2
MAX_SERIES_COLUMNS = 10  # columns such as a shop's name, within whose values neighbours are compared too
MAX_REPORTED = 2  # leaks of each kind

Splits = dict[str, tuple[Array, Array]]  # for "test" and "validation": the training rows and the held-out rows


class Leak(NamedTuple):
    """A warning about possible leakage.

    Attributes:
        text: the warning, in a sentence or two.
        key: the key that would remove the leak, "group", "time" or "drop". None if no key would.
        column: the column to give as that key's value.
    """

    text: str
    key: str | None = None
    column: str | None = None


def find_leaks(source: RawData, validating: Array, training: Array | None = None) -> list[Leak]:
    """Look for signs of data leakage.

    Args:
        source: the data set.
        validating: (source.n_fit,) a mask of one seed's validation rows.
        training: likewise, of its training rows. By default, all the others.

    Returns:
        At most one warning about duplicate rows and one about time, then up to two about shared ids, then up to two
        about columns that predict the label on their own.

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
        "validation": (fitting[~validating if training is None else training], fitting[validating]),
    }
    splits = {name: sides for name, sides in splits.items() if len(sides[1])}
    columns = {} if source.image_shape else _columns(source, _sample(source))
    shared_ids = list(_shared_ids(source, splits))[:MAX_REPORTED]
    reported = {leak.column for leak in shared_ids}
    labels = source.labels[_sample(source)]
    label_leaks = []
    if len(columns) > 1:  # a table's only feature is meant to predict the label on its own
        for name, values in columns.items():
            if name not in reported and (leak := _label_leak(source, name, values, labels)):
                label_leaks.append(leak)
    return [*_duplicate_rows(source, splits, columns), *_time_leak(source), *shared_ids, *label_leaks[:MAX_REPORTED]]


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
                f"{copies:,} of the {len(held):,} {name} rows are copies of training rows, "
                "so the scores are optimistic. Remove the copies, unless future rows will repeat old ones too."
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
                yield Leak(
                    f"{text}. Scores on a new {column} may be worse. To keep each in one split:", "group", column
                )
            break


def _time_leak(source: RawData) -> Iterator[Leak]:
    """Warn if rows that are next to each other in a date column have similar labels, overall or within a series."""
    for name, times in source.dates.items():
        rows = np.random.default_rng(0).permutation(np.flatnonzero(np.isfinite(times[: source.n_fit])))
        series = [np.zeros(len(rows))]
        if source.groups is None:  # with `group`, a series is on one side already
            categorical = [column.name for column in source.table["columns"] if column.categories is not None]
            values = _columns(source, rows)
            series += [*(ids[rows] for ids in source.ids.values()), *(values[column] for column in categorical)]
        labels, is_regression = source.labels[rows], not source.classes
        if any(
            _neighbours_are_alike(labels, times[rows], one, is_regression) for one in series[: 1 + MAX_SERIES_COLUMNS]
        ):
            yield Leak(
                f"Rows that are close in {name} have similar labels, and the split ignores {name}. "
                "So the scores may be far better than on later rows. To train on earlier rows and score on later ones:",
                "time",
                name,
            )
            return


def _neighbours_are_alike(labels: Array, times: Array, series: Array, is_regression: bool) -> bool:
    """Compare each label with the next of its series, in the order of time and in the given order, which is random."""
    ranks = np.searchsorted(np.sort(labels), labels).astype(float)  # so that no outlier decides

    def differences(order: Array) -> Array:
        steps = np.diff(ranks[order])[np.diff(series[order]) == 0]
        return np.asarray(np.square(steps) if is_regression else steps != 0, float)

    in_time, at_random = differences(np.lexsort((times, series))), differences(np.argsort(series, kind="stable"))
    evidence = int(np.count_nonzero(at_random))
    # By chance, the ratio of the two sums has a standard deviation of about 1.4 / sqrt(evidence).
    return evidence >= MIN_EVIDENCE and in_time.sum() < (1 - max(MIN_LIKENESS, 4.5 / evidence**0.5)) * at_random.sum()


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
    text = f"{name} alone {how}. If you would not know it when predicting, it leaks the label"
    return Leak(f"{text}. To drop it:", "drop", name) if source.table else Leak(f"{text}.")


def _sample(source: RawData) -> Array:
    """Sample row indices, at most one from each group. They are shuffled, as a file may be sorted by its label."""
    rows = np.random.default_rng(0).permutation(source.n_fit)
    if source.groups is not None:
        rows = rows[np.sort(np.unique(source.groups[rows], return_index=True)[1])]
    return rows[: np.clip(SAMPLE_CELLS // max(1, source.raw.shape[1]), MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS)]


def _columns(source: RawData, rows: Array) -> dict[str, Array]:
    """Return each column's values in these rows. A one-hot column is collapsed to its category's number."""
    raw, columns, at = source.raw[rows], {}, 0
    for name, categories in source.table.get("columns", [(f"Feature {n}", None) for n in range(raw.shape[1])]):
        width = 1 if categories is None else len(categories)
        columns[name] = raw[:, at] if categories is None else raw[:, at : at + width] @ np.arange(1, width + 1)
        at += width
    return columns
