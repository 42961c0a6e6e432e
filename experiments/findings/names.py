"""Naming configurations in sentences: in full, by their rows in the ranking, or by the values that they share."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from experiments.analysis.runs import Runs, names_of
from experiments.core.formatting import listed

MAX_LIST_WORDS = 10  # in a list of names, so that its sentence stays short
MAX_SHORT = 36  # characters of names. Longer ones give way to row numbers
MAX_ROWS = 5


def zipped_keys(runs: Runs, factor: str) -> list[str]:
    """The keys that `zip` joined into this factor. Empty if it is an ordinary key."""
    keys = factor.split("/")
    return keys if len(keys) > 1 and all(key in runs.table for key in keys) else []


def key_columns(runs: Runs, levels: pd.DataFrame) -> pd.DataFrame:
    """`levels`, whose columns are factors of `runs`, with a column for each key of a zipped factor."""
    columns: dict[str, Iterable[str]] = {}
    for factor, values in levels.items():
        if keys := zipped_keys(runs, factor):
            # A value may itself hold a slash, so a level is split only if every trial with it crashed.
            known = runs.table.drop_duplicates(factor)
            parts = dict(zip(known[factor], known[keys].astype(str).to_numpy().tolist(), strict=True))
            rows = [parts.get(value) or value.split("/", len(keys) - 1) for value in values]
            columns |= {key: [row[place] for row in rows] for place, key in enumerate(keys)}
        else:
            columns[factor] = values
    return pd.DataFrame(columns, levels.index)


def full_names(runs: Runs, levels: pd.DataFrame) -> list[str]:
    """Each row's name, such as "lr=0.2 act=tanh", with zipped keys written one by one."""
    return names_of(key_columns(runs, levels))


def full_name(runs: Runs, index: int) -> str:
    """One configuration's name. One with very many keys is cut short, since the ranking shows them all."""
    return shortened(full_names(runs, runs.configurations.iloc[[index]])[0], MAX_LIST_WORDS)


def value_names(runs: Runs, factor: str, values: Iterable[str]) -> list[str]:
    """A name such as "lr=0.2" for each of a factor's values."""
    return full_names(runs, pd.DataFrame({factor: list(values)}))


def named(runs: Runs, indexes: Iterable[int], word: str = "and") -> str:
    """Name configurations of the ranking briefly: "lr=0.2 and lr=0.4", or "rows 2 and 3" if that would be long."""
    indexes = list(indexes)
    names = full_names(runs, runs.configurations.iloc[indexes[:MAX_ROWS]])
    if sum(map(len, names)) <= MAX_SHORT and len(indexes) <= 3:
        return listed(names, word=word)
    return rows_text(runs, indexes, word)


def rows_text(runs: Runs, indexes: Iterable[int], word: str = "and") -> str:
    """Their places in the ranking, such as "row 2", "rows 2 and 5" or "rows 2 to 9"."""
    rows = sorted(np.argsort(runs.ranking)[list(indexes)] + 1)
    if len(rows) > 2 and rows[-1] - rows[0] == len(rows) - 1:
        return f"rows {rows[0]} to {rows[-1]}"
    return f"row{'s' * (len(rows) > 1)} {listed(map(str, rows), MAX_ROWS, word)}"


def few_listed(names: Iterable[str], word: str = "and", words: int = MAX_LIST_WORDS) -> str:
    """List as many of the names as fit in so many `words`, and count the rest.

    >>> few_listed(["a=1 b=1", "a=1 b=2", "a=2 b=1", "a=2 b=2"], words=7)
    'a=1 b=1, a=1 b=2 and 2 more'
    """
    names = list(names)
    texts = (listed(names, most, word) for most in range(min(len(names), words), 1, -1))
    return next((text for text in texts if len(text.split()) <= words), listed(names, 2, word))


def shortened(text: str, words: int) -> str:
    """The first so many words, and an ellipsis if there are more."""
    return text if len(text.split()) <= words else " ".join(text.split()[:words]) + " …"


def capitalised(phrase: str) -> str:
    """Begin a sentence with what `named` gave. A key keeps its case."""
    return f"R{phrase[1:]}" if phrase.startswith(("row ", "rows ")) else phrase
