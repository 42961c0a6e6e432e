"""Which column holds the classes, and what they are."""

import re
import shlex
from collections import Counter

import numpy as np
import pandas as pd

from experiments.data import numbers
from experiments.data.layout import plain_name
from experiments.data.sheet import Sheet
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
    offers = ", ".join(f"{_argument(name)} ({counts[name]} values)" for name in (likely or list(counts))[:8])
    unnamed = "" if sheet.has_header else " It has no header, so its columns go by number."
    raise InputError(f"Which column of {sheet.name} holds the classes?{unnamed}\nAdd one of: {offers}")


def _argument(name: str) -> str:
    """As it is typed in a shell. To Hydra, a bare null is no value."""
    return shlex.quote('label="null"' if name == "null" else f"label={name}")


def read_classes(cells: pd.Series, notes: list[str]) -> tuple[tuple[str, ...], Array, bool]:
    """The class names, each row's class number (-1 where it has none), and whether the names are numbers."""
    codes, spellings = pd.factorize(cells)
    counts = Counter(dict(zip(spellings, np.bincount(codes).tolist(), strict=True)))
    present = [cell for cell in spellings if not numbers.is_missing(cell)]
    numeric = all(map(numbers.is_number, present))
    # Among many single letters, A and a are two classes. Anywhere else, Yes and yes are one.
    alphabet = all(len(cell) == 1 for cell in present) and len(set(map(plain_name, present))) > 4

    plain = dict(zip(spellings, numbers.truths_alike([plain_name(cell) for cell in spellings]), strict=True))

    def key(cell: str) -> str:
        if numeric:  # 1 and 1.0 are one class; 1.1 and 1.10, or 1 and 01, may be two codes
            return "" if numbers.is_missing(cell) else re.sub(r"[.,]0{1,2}$", "", cell)
        return cell if alphabet else plain[cell]  # beside other words, None and NA can be classes

    names: dict[str, str] = {}
    for cell, _ in counts.most_common():
        name = names.setdefault(key(cell), key(cell) if numeric else cell)
        if not numeric and name != cell:
            notes.append(f"took the label {cell!r} as {name!r}")
        if not numeric and cell and numbers.is_missing(cell):
            notes.append(f"took {cell!r} as a class; empty those cells if it means no label")
    names.pop("", None)
    mark = numbers.decimal_mark(names) or "."
    order = sorted(names, key=lambda name: ((numbers.parse(name, mark) or 0) if numeric else 0, name))
    number = {name: at for at, name in enumerate(order)}
    labels = np.array([number.get(key(cell), -1) for cell in spellings], int)[codes]
    return tuple(names[name] for name in order), labels, numeric
