"""Choosing the few findings that a report leads with."""

from collections.abc import Iterable
from dataclasses import replace

from experiments.findings.finding import Finding, Priority

MAX_WORDS = 140  # with the line that points to the other findings, that makes 150
LINE_WIDTH = 110


def short_answer(findings: Iterable[Finding], own_command: str = "") -> list[Finding]:
    """The answer, every warning, and then as much advice as fits in `MAX_WORDS`, each in its short form.

    A suggested command is left out if it is longer than a line, and also much longer than `own_command`, which the
    user typed.

    Example:
        >>> findings = [Finding("Limits", "Small print."), Finding("Next", "Add seeds."), Finding("Winner", "Best: a.")]
        >>> [finding.text for finding in short_answer(findings)]
        ['Best: a.', 'Add seeds.']
    """
    width = max(LINE_WIDTH, len(own_command) + LINE_WIDTH // 4)
    chosen: list[Finding] = []
    for finding in sorted(findings, key=lambda finding: finding.rank):
        short = _shortened(finding, width)
        has_room = sum(map(n_words, [*chosen, short])) <= MAX_WORDS
        if finding.rank <= Priority.WARNING or (has_room and finding.rank < Priority.DETAIL):
            chosen.append(short)
    return chosen


def n_words(finding: Finding) -> int:
    """As it is printed, with its command and with the word "Warning" if it is one."""
    return len(str(finding).split()) + (finding.rank == Priority.WARNING)


def _shortened(finding: Finding, width: int) -> Finding:
    text, command = finding.short or finding.text, finding.command
    if command and len(command) > width:
        text, command = f"{text.rstrip(':.')}. The command is in findings.md.", None
    return replace(finding, text=text, command=command, short="")
