"""Which column of a table is to be learnt, and what it holds."""

import re
import shlex
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from experiments.core.limits import MAX_CLASSES
from experiments.data import targets
from experiments.data.tables import number_parsing
from experiments.data.tables.column_types import to_numbers
from experiments.data.tables.csv_layout import plain_name
from experiments.data.tables.reader import Sheet
from experiments.data.targets import Target
from mlpcore.arrays import Array
from mlpcore.errors import InputError

OBVIOUS = ("label", "class", "target")


def label_column(sheet: Sheet, label: str | None) -> str:
    if label is not None:
        return sheet.column(label, "the label")
    obvious = [found for name in OBVIOUS if (found := sheet.find(name))]
    if obvious and "null" in sheet.cells:  # which label=null may have meant
        obvious.append("null")
    if len(obvious) == 1:
        return obvious[0]
    names = list(sheet.cells)
    ends_first = dict.fromkeys([names[-1], names[0], *reversed(names[-50:])])
    counts = {name: sheet.cells[name].nunique() for name in obvious or ends_first}
    likely = [name for name, count in counts.items() if obvious or 2 <= count <= min(50, len(sheet.cells) / 2)]
    likely = list(dict.fromkeys([*likely[:7], *([] if obvious else names[-1:])]))  # a regression's is often last
    offers = ", ".join(f"{_argument(name)} ({counts[name]} values)" for name in likely)
    unnamed = "" if sheet.has_header else " It has no header, so its columns go by number."
    raise InputError(f"Which column of {sheet.name} is to be learnt?{unnamed}\nAdd one of: {offers}")


def _argument(name: str) -> str:
    """As it is typed in a shell. To Hydra, a bare null is no value."""
    return shlex.quote('label="null"' if name == "null" else f"label={name}")


def read_target(sheets: list[Sheet], label: str, task: str, given: pd.Series | None) -> Target:
    """The label of the training sheet and then of any test sheet. Rows that have none are taken out of them.

    `given` is the column as it came, if it came from Python.
    """
    # As objects, the rows of a class share one text.
    spelt = pd.concat([part.cells[part.column(label, "the label")].map(str).astype(object) for part in sheets])
    n_test, notes = len(spelt) - len(sheets[0].cells), list[str]()
    distinct = spelt.unique()
    written = [number_parsing.is_number(cell) for cell in distinct[:200] if not number_parsing.is_missing(cell)]
    may_be_amounts = task == "auto" and sum(written) > 0.8 * len(written)  # a stray word is then named, with its line
    if task == "regression" or (may_be_amounts and len(distinct) > 5 * MAX_CLASSES):
        return _amounts(sheets, label)
    classes, labels = _classes(spelt, notes)
    if may_be_amounts and targets.is_continuous(classes, labels[labels >= 0], int((labels[::-1][:n_test] >= 0).sum())):
        return _amounts(sheets, label)
    sheets[0].notes += notes
    values = _as_given(classes, spelt.index[: len(spelt) - n_test], labels, given)
    _leave_out(sheets, labels < 0)
    return Target(labels[labels >= 0], classes, values)


def _amounts(sheets: list[Sheet], label: str) -> Target:
    cells = sheets[0].cells[label]
    if not any(map(number_parsing.is_number, cells.unique()[:200].astype(str))):
        raise InputError(f"task=regression needs numbers, and the label {label} has none. Use task=classification.")
    amounts = np.concatenate([to_numbers(part, part.column(label, "the label")) for part in sheets])
    _leave_out(sheets, np.isnan(amounts))
    return Target(amounts[~np.isnan(amounts)])


def _leave_out(sheets: list[Sheet], unlabelled: Array) -> None:
    for part, blank in zip(sheets, np.split(unlabelled, [len(sheets[0].cells)]), strict=False):
        if blank.any():
            part.notes.append(f"left out rows with no label ({blank.sum():,}), from line {part.cells.index[blank][0]}")
            part.cells = part.cells[~blank]


def _as_given(classes: tuple[str, ...], lines: pd.Index, labels: Array, given: pd.Series | None) -> tuple[Any, ...]:
    """Each class as Python gave it or, from a file, as pandas would read it."""
    if given is not None:
        commonest = pd.DataFrame({"class": labels[: len(lines)], "value": given.to_numpy(object)[lines - 1]})
        pairs = commonest.value_counts().index.to_frame().drop_duplicates("class")
        values = dict(zip(pairs["class"], pairs["value"].tolist(), strict=True))
        return tuple(values.get(at, name) for at, name in enumerate(classes))
    if sorted(name.casefold() for name in classes) == ["false", "true"]:
        return tuple(name.casefold() == "true" for name in classes)
    parsed = pd.to_numeric(pd.Series(classes), errors="coerce")
    return tuple(parsed.tolist()) if parsed.nunique() == len(classes) else classes


def _classes(cells: pd.Series, notes: list[str]) -> tuple[tuple[str, ...], Array]:
    """The class names, and each row's class number, or -1 where it has none."""
    codes, spellings = pd.factorize(cells)
    counts = Counter(dict(zip(spellings, np.bincount(codes).tolist(), strict=True)))
    present = [cell for cell in spellings if not number_parsing.is_missing(cell)]
    numeric = all(map(number_parsing.is_number, present))
    # Among many single letters, A and a are two classes. Anywhere else, Yes and yes are one.
    alphabet = all(len(cell) == 1 for cell in present) and len(set(map(plain_name, present))) > 4

    plain = dict(zip(spellings, number_parsing.truths_alike([plain_name(cell) for cell in spellings]), strict=True))

    def key(cell: str) -> str:
        if numeric:  # 1 and 1.0 are one class; 1.1 and 1.10, or 1 and 01, may be two codes
            return "" if number_parsing.is_missing(cell) else re.sub(r"[.,]0{1,2}$", "", cell)
        return cell if alphabet else plain[cell]  # beside other words, None and NA can be classes

    names: dict[str, str] = {}
    for cell, _ in counts.most_common():
        name = names.setdefault(key(cell), key(cell) if numeric else cell)
        if not numeric and name != cell:
            notes.append(f"took the label {cell!r} as {name!r}")
        if not numeric and cell and number_parsing.is_missing(cell):
            notes.append(f"took {cell!r} as a class; empty those cells if it means no label")
    names.pop("", None)
    mark = number_parsing.decimal_mark(names) or "."
    order = sorted(names, key=lambda name: ((number_parsing.parse(name, mark) or 0) if numeric else 0, name))
    number = {name: at for at, name in enumerate(order)}
    labels = np.array([number.get(key(cell), -1) for cell in spellings], int)[codes]
    return tuple(names[name] for name in order), labels
