"""A column of a table, as a model sees it.

Pickled estimators name `experiments.data.columns.Column`, so it must stay in this module.
"""

from typing import NamedTuple


class Column(NamedTuple):
    name: str
    categories: list[str] | None  # a feature for each; None for a number

    @property
    def width(self) -> int:
        return 1 if self.categories is None else len(self.categories)
