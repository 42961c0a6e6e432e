"""The label column of a table: finding it, and reading it as classes or as regression targets."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from experiments.core import shell
from experiments.core.limits import MAX_CLASSES
from experiments.data import targets
from experiments.data.tables import number_parsing
from experiments.data.tables.column_types import to_numbers
from experiments.data.tables.csv_layout import plain_name
from experiments.data.tables.reader import Sheet
from experiments.data.targets import Target
from mlpcore.arrays import Array
from mlpcore.errors import InputError

DEFAULT_LABEL_NAMES = ("label", "class", "target")
SAMPLE_VALUES = 200  # the distinct values that decide whether the labels are numbers


def find_label(sheet: Sheet, label: str | None) -> str:
    """Return the name of the label column: `label` if it is given, or else the only column with a default name.

    Raises:
        InputError: if there is no such column. Without `label`, the message suggests likely ones.
    """
    if label is not None:
        return sheet.column(label, "the label")
    defaults = [found for name in DEFAULT_LABEL_NAMES if (found := sheet.find(name))]
    if defaults and "null" in sheet.cells:  # label=null arrives as None, and may have meant a column named null
        defaults.append("null")
    if len(defaults) == 1:
        return defaults[0]
    likely = defaults or _likely_labels(sheet)
    offers = ", ".join(f"{_label_argument(name)} ({sheet.cells[name].nunique()} values)" for name in likely)
    unnamed = "" if sheet.has_header else " It has no header, so its columns go by number."
    raise InputError(f"Which column of {sheet.name} should be predicted?{unnamed}\nAdd one of: {offers}")


def _likely_labels(sheet: Sheet) -> list[str]:
    """Suggest up to seven columns with few values, and the last column, which often holds a regression's target."""
    names = list(sheet.cells)
    ends_first = dict.fromkeys([names[-1], names[0], *reversed(names[-50:])])
    max_classes = min(50, len(sheet.cells) / 2)
    categorical = [name for name in ends_first if 2 <= sheet.cells[name].nunique() <= max_classes]
    return list(dict.fromkeys([*categorical[:7], names[-1]]))


def _label_argument(name: str) -> str:
    """Return the argument that chooses a label, quoted for a shell. Hydra would read an unquoted null as None."""
    return shell.quote('label="null"' if name == "null" else f"label={name}")


def read_target(sheets: list[Sheet], label: str, task: str, given: pd.Series | None) -> Target:
    """Read the labels, and remove the rows that have no label from the sheets.

    Args:
        sheets: the training sheet, then any test sheet.
        label: the label column's name.
        task: "classification", "regression", or "auto" to decide from the labels.
        given: the original label column, if the data came as a DataFrame.

    Returns:
        The labels of the remaining rows of all the sheets, in order.
    """
    # With the object dtype, all rows of a class point to one string, which saves memory.
    cells = pd.concat([part.cells[part.column(label, "the label")].map(str).astype(object) for part in sheets])
    n_train = len(sheets[0].cells)
    distinct = cells.unique()
    sample = [cell for cell in distinct[:SAMPLE_VALUES] if not number_parsing.is_missing(cell)]
    # A few words do not rule out a regression. `to_numbers` then reports the first one with its line.
    may_be_regression = task == "auto" and sum(map(number_parsing.is_number, sample)) > 0.8 * len(sample)
    if task == "regression" or (may_be_regression and len(distinct) > 5 * MAX_CLASSES):
        return _regression_target(sheets, label)
    notes: list[str] = []
    classes, labels = _encode_classes(cells, notes)
    labelled = labels >= 0
    if may_be_regression and targets.is_continuous(classes, labels[labelled], n_test=int(labelled[n_train:].sum())):
        return _regression_target(sheets, label)
    sheets[0].notes += notes
    values = _class_values(classes, cells.index[:n_train], labels, given)
    _drop_unlabelled(sheets, ~labelled)
    return Target(labels[labelled], classes, values)


def _regression_target(sheets: list[Sheet], label: str) -> Target:
    cells = sheets[0].cells[label]
    if not any(map(number_parsing.is_number, cells.unique()[:SAMPLE_VALUES].astype(str))):
        raise InputError(f"task=regression needs numbers, and the label {label} has none. Use task=classification.")
    values = np.concatenate([to_numbers(part, part.column(label, "the label")) for part in sheets])
    _drop_unlabelled(sheets, np.isnan(values))
    return Target(values[~np.isnan(values)])


def _drop_unlabelled(sheets: list[Sheet], unlabelled: Array) -> None:
    for part, blank in zip(sheets, np.split(unlabelled, [len(sheets[0].cells)]), strict=False):
        if blank.any():
            part.notes.append(f"left out rows with no label ({blank.sum():,}), from line {part.cells.index[blank][0]}")
            part.cells = part.cells[~blank]


def _class_values(classes: tuple[str, ...], lines: pd.Index, labels: Array, given: pd.Series | None) -> tuple[Any, ...]:
    """Return each class in its original type: as the DataFrame held it or, for a file, as pandas would read it."""
    if given is not None:
        # Several spellings may have been merged into one class, so take the commonest. Lines count from 1.
        commonest = pd.DataFrame({"class": labels[: len(lines)], "value": given.to_numpy(object)[lines - 1]})
        pairs = commonest.value_counts().index.to_frame().drop_duplicates("class")
        values = dict(zip(pairs["class"], pairs["value"].tolist(), strict=True))
        return tuple(values.get(at, name) for at, name in enumerate(classes))
    if sorted(name.casefold() for name in classes) == ["false", "true"]:
        return tuple(name.casefold() == "true" for name in classes)
    parsed = pd.to_numeric(pd.Series(classes), errors="coerce")
    return tuple(parsed.tolist()) if parsed.nunique() == len(classes) else classes


def _encode_classes(cells: pd.Series, notes: list[str]) -> tuple[tuple[str, ...], Array]:
    """Return the sorted class names, and the (rows,) class indices, with -1 for a row that has no label.

    Equivalent spellings are merged into one class. What the user should check is appended to `notes`.
    """
    codes, spellings = pd.factorize(cells)
    counts = Counter(dict(zip(spellings, np.bincount(codes).tolist(), strict=True)))
    present = [cell for cell in spellings if not number_parsing.is_missing(cell)]
    numeric = all(map(number_parsing.is_number, present))
    # Among many single letters, A and a are two classes. Anywhere else, Yes and yes are one.
    alphabet = all(len(cell) == 1 for cell in present) and len(set(map(plain_name, present))) > 4
    plain = dict(zip(spellings, number_parsing.unify_booleans([plain_name(cell) for cell in spellings]), strict=True))

    def normalise(cell: str) -> str:
        if numeric:  # 1 and 1.0 are one class; 1.1 and 1.10, or 1 and 01, may be two codes
            return "" if number_parsing.is_missing(cell) else re.sub(r"[.,]0{1,2}$", "", cell)
        return cell if alphabet else plain[cell]  # beside other words, None and NA can be classes

    # Map each normalised label to the name that is shown. For text, that is its commonest spelling.
    names: dict[str, str] = {}
    for cell, _ in counts.most_common():
        normalised = normalise(cell)
        if numeric:
            names[normalised] = normalised
            continue
        name = names.setdefault(normalised, cell)
        if name != cell:
            notes.append(f"took the label {cell!r} as {name!r}")
        if cell and number_parsing.is_missing(cell):
            notes.append(f"took {cell!r} as a class; empty those cells if it means no label")
    names.pop("", None)
    if numeric:
        mark = number_parsing.decimal_mark(names) or "."
        order = sorted(names, key=lambda name: (number_parsing.parse(name, mark) or 0, name))
    else:
        order = sorted(names)
    index_of = {name: at for at, name in enumerate(order)}
    labels = np.array([index_of.get(normalise(cell), -1) for cell in spellings], int)[codes]
    return tuple(names[name] for name in order), labels
