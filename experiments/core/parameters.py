"""The keys that an objective takes, and how their values are checked and written."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from experiments.core.trial import Settings


class Parameters(ABC):
    """All that planning needs to know about an objective. It reads no data and trains nothing.

    Attributes:
        defaults: each key, with its default.
        refused: the run keys and config groups that mean nothing to this objective.
        epochs_key: the key that sets the length of training. A search lowers it to try a configuration cheaply.
        takes_objects: whether a value may be any Python object.
        keeps_interpolations: whether a value such as ${lr} is passed on unresolved, as a Hydra app needs it.
        run_key_prefix: what is typed before the name of a run key.
    """

    defaults: Settings
    refused: ClassVar[tuple[str, ...]] = ()
    epochs_key: ClassVar[str | None] = None
    takes_objects: ClassVar[bool] = False
    keeps_interpolations: ClassVar[bool] = False
    run_key_prefix: ClassVar[str] = ""

    def key_for(self, typed: str) -> str | None:
        """The key that a typed name stands for, as the tables spell it. None if there is no such key."""
        return typed if typed in self.defaults else None

    def add_keys_within(self, key: str, values: list[Any]) -> None:  # noqa: B027
        """Take on any keys that come with these values of a key, as a pipeline's step brings its parameters."""

    def canonical(self, key: str, value: Any) -> Any:
        """A value in its canonical form. Raises InputError if the key cannot take it."""
        return value

    def is_integer(self, key: str) -> bool:
        """Whether a search must draw integers for the key."""
        return False

    @abstractmethod
    def complete(self, values: Settings) -> Settings:
        """Add the defaults to `values`. Raises InputError if a key is missing, or if the values conflict."""

    @abstractmethod
    def format(self, value: Any) -> str:
        """A value as it is written in tables and sentences."""
