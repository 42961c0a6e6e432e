"""Signs that held-out rows are easier than new ones will be."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from experiments.data.raw_data import RawData
from mlpcore.arrays import Array

SAMPLE_CELLS = 2_000_000
SAMPLE_ROWS = 4000
COPIED = 0.02  # share of the held-out rows
REPEATED = 0.1
FEW_IDS = 10  # fewer values are categories, whatever the column is called
NEIGHBOURS = (-3, -2, -1, 1, 2, 3)
GIVEN_AWAY = {"classes": 0.03, "regression": 0.01}  # share of the mistakes, or the squared error, of guessing
FEW_MISTAKES = 20


class Leak(NamedTuple):
    """A sentence or two, and the key and column that would close it, if any would."""

    text: str
    key: str | None = None
    column: str | None = None


def find_leaks(source: RawData, validating: Array) -> list[Leak]:
    """`validating` is (source.n_fit,), true for one seed's validation rows."""
    fitting = np.arange(source.n_fit)
    splits = {
        "test": (fitting, np.arange(source.n_fit, len(source.raw))),
        "validation": (fitting[~validating], fitting[validating]),
    }
    splits = {name: rows for name, rows in splits.items() if len(rows[1])}
    columns = {} if source.image_shape else _sampled_columns(source)
    repeats = list(_repeated_ids(source, splits))[:2]
    named = {leak.column for leak in repeats}
    labels = source.labels[_sample(source)]
    giveaways = [_giveaway(source, name, values, labels) for name, values in columns.items() if name not in named]
    return [*_copies(source, splits, columns), *repeats, *[leak for leak in giveaways if leak and len(columns) > 1][:2]]


def _copies(source: RawData, splits: dict[str, tuple[Array, Array]], columns: dict[str, Array]) -> Iterator[Leak]:
    """A table of a few categories repeats its rows by chance, so only more than that is a leak."""
    hashes = np.array([hash(row.tobytes()) for row in source.raw])
    shares = (np.unique(values, return_counts=True)[1] / len(values) for values in columns.values())
    two_agree = np.prod([np.square(share).sum() for share in shares]) if columns else 0.0
    for name, (training, held) in splits.items():
        copies = int(np.isin(hashes[held], hashes[training]).sum())
        by_chance = 1 - (1 - two_agree) ** len(training)
        if copies >= max(3, len(held) * (COPIED + 3 * by_chance)):
            yield Leak(
                f"{copies:,} of the {len(held):,} {name} rows have the same features as a training row, which flatters "
                "every score. Unless new rows will repeat old ones too, remove the copies."
            )
            return


def _repeated_ids(source: RawData, splits: dict[str, tuple[Array, Array]]) -> Iterator[Leak]:
    for column, ids in source.ids.items():
        grouped = source.groups is not None
        if len(np.unique(ids)) < FEW_IDS or (source.groups is not None and (ids != source.groups).any()):
            continue
        for name, (training, held) in splits.items():
            if (known := int(np.isin(ids[held], ids[training]).sum())) < REPEATED * len(held):
                continue
            text = f"{known:,} of the {len(held):,} {name} rows have a {column} that is also in training"
            if grouped:
                yield Leak(f"{text}, since test_data is taken as it is. Keep each {column} in one of the two files.")
            else:
                yield Leak(f"{text}, so a new {column} may fare worse. To keep each on one side:", "group", column)
            break


def _giveaway(source: RawData, name: str, values: Array, labels: Array) -> Leak | None:
    """Predict each row's label from those of the rows that are nearest in this one column."""
    labels = labels[np.argsort(values, kind="stable")]
    padded = np.pad(labels, 3, "reflect")
    near = np.array([padded[3 + step : 3 + step + len(labels)] for step in NEIGHBOURS])
    if source.classes:
        mistakes = ((near == labels).mean(axis=0) < 0.5).sum()
        guessing = len(labels) - np.bincount(labels).max()
        found = guessing >= FEW_MISTAKES and mistakes <= GIVEN_AWAY["classes"] * guessing
        how = f"gives the class of {1 - mistakes / len(labels):.1%} of the rows"
    else:
        error, guessing = np.square(np.median(near, axis=0) - labels).mean(), labels.var()
        found = len(labels) >= FEW_MISTAKES and error < GIVEN_AWAY["regression"] * guessing
        how = f"explains {1 - error / guessing:.1%} of the target's variance" if found else ""
    text = f"{name} alone {how}. If it is not known until the label is, it is a leak"
    if not found:
        return None
    return Leak(f"{text}:", "drop", name) if source.table else Leak(f"{text}.")


def _sample(source: RawData) -> Array:
    """Rows in a random order, so that a file sorted by its label shows no pattern. One from each group is enough."""
    rows = np.random.default_rng(0).permutation(source.n_fit)
    if source.groups is not None:
        rows = rows[np.sort(np.unique(source.groups[rows], return_index=True)[1])]
    return rows[: np.clip(SAMPLE_CELLS // max(1, source.raw.shape[1]), 200, SAMPLE_ROWS)]


def _sampled_columns(source: RawData) -> dict[str, Array]:
    """One number a row for each column: a category's is its place in the list."""
    raw, columns, at = source.raw[_sample(source)], {}, 0
    for name, categories in source.table.get("columns", [(f"Feature {n}", None) for n in range(raw.shape[1])]):
        width = 1 if categories is None else len(categories)
        columns[name] = raw[:, at] if categories is None else raw[:, at : at + width] @ np.arange(1, width + 1)
        at += width
    return columns
