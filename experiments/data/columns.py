"""The description of a feature column: numeric, or categorical with its learnt categories.

Pickled estimators name `experiments.data.columns.Column`, so it must stay in this module.
"""

from typing import NamedTuple


class Column(NamedTuple):
    """A table column that is used as input to a model.

    Attributes:
        name: the column's name in the training table.
        categories: the normalised categories, each of which becomes a one-hot feature. None for a numeric column.
    """

    name: str
    categories: list[str] | None

    @property
    def width(self) -> int:
        """The number of features that the column becomes."""
        return 1 if self.categories is None else len(self.categories)
