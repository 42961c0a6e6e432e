"""One finding of a report: a topic, a few sentences, and perhaps a command to run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """What the terminal, findings.md and the page each show as one paragraph.

    Attributes:
        topic: its heading, such as "Winner" or "Next".
        text: its sentences.
        command: what it suggests running, if anything.

    Example:
        >>> print(Finding("Next", "Add seeds:", "mlp-sweep -m seeds=auto"))
        Add seeds: mlp-sweep -m seeds=auto
    """

    topic: str
    text: str
    command: str | None = None

    def __str__(self) -> str:
        return f"{self.text} {self.command}" if self.command else self.text
