"""One finding of a report: a topic, a few sentences, and perhaps a command to run."""

from dataclasses import dataclass
from enum import IntEnum


class Priority(IntEnum):
    """A finding's claim to a place in the short answer. The lowest number comes first."""

    ANSWER = 1  # what won, and how sure that is. Always shown
    WARNING = 2  # it undermines the answer. Always shown
    NEXT = 3  # it says what to do next. Shown if there is room
    CONTEXT = 4  # it may change what the user does next. Shown if there is still room
    DETAIL = 5  # only in the full list


TOPIC_PRIORITIES = {
    **dict.fromkeys(("Answer", "Winner", "Result"), Priority.ANSWER),
    **dict.fromkeys(("Warning", "Failed", "Diverged", "Time"), Priority.WARNING),
    "Next": Priority.NEXT,
}


@dataclass(frozen=True)
class Finding:
    """What the terminal, findings.md and the page each show as one paragraph.

    Attributes:
        topic: its heading, such as "Winner" or "Next".
        text: its sentences.
        command: what it suggests running, if anything.
        priority: by default that of its topic in `TOPIC_PRIORITIES`, or else `DETAIL`.
        short: what the short answer says in place of `text`, if that is too long. It must make sense without the topic.

    Example:
        >>> print(Finding("Next", "Add seeds:", "mlp-sweep -m seeds=auto"))
        Add seeds: mlp-sweep -m seeds=auto
    """

    topic: str
    text: str
    command: str | None = None
    priority: Priority | None = None
    short: str = ""

    @property
    def rank(self) -> Priority:
        """Its own priority, or else its topic's."""
        return self.priority or TOPIC_PRIORITIES.get(self.topic, Priority.DETAIL)

    def __str__(self) -> str:
        return f"{self.text} {self.command}" if self.command else self.text
