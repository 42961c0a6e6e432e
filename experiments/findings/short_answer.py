"""Choosing the few findings that a report leads with."""

import re
from collections.abc import Iterable
from dataclasses import replace

from experiments.findings.command_syntax import changed_keys
from experiments.findings.finding import Finding, Priority

MAX_WORDS = 140  # with the line that points to the other findings, that makes 150
MAX_ADVICE = 3  # findings, after the answer and the warnings
MAX_CHANGES = 4  # keys that a sentence asks the user to change
LINE_WIDTH = 110


def short_answer(findings: Iterable[Finding], own_command: str = "") -> list[Finding]:
    """The answer, every warning, and then as much advice as fits in `MAX_WORDS`, each in its short form.

    A suggested command that is longer than a line is given as changes to `own_command`, which the user typed. Failing
    that, it is left to findings.md, unless the user's own was about as long.

    Example:
        >>> findings = [Finding("Limits", "Small print."), Finding("Next", "Add seeds."), Finding("Winner", "Best: a.")]
        >>> [finding.text for finding in short_answer(findings)]
        ['Best: a.', 'Add seeds.']
    """
    short = [_shortened(finding, own_command) for finding in findings]
    chosen = [finding for finding in short if finding.rank <= Priority.WARNING]
    n_essential = len(chosen)
    for finding in sorted(short, key=lambda finding: finding.rank):
        has_room = len(chosen) - n_essential < MAX_ADVICE and sum(map(n_words, [*chosen, finding])) <= MAX_WORDS
        if has_room and Priority.WARNING < finding.rank < Priority.DETAIL:
            chosen.append(finding)
    return sorted(chosen, key=lambda finding: (min(finding.rank, Priority.NEXT), short.index(finding)))


def n_words(finding: Finding) -> int:
    """As it is printed, with its command and with the word "Warning" if it is one."""
    return len(str(finding).split()) + (finding.rank == Priority.WARNING)


def _shortened(finding: Finding, own_command: str) -> Finding:
    text, command = finding.short or finding.text, finding.command
    if command and len(command) > LINE_WIDTH:
        changes = changed_keys(own_command, command)
        if changes is not None and len(changes) <= MAX_CHANGES:
            text = f"{text} rerun the sweep with {' '.join(changes)}." if changes else f"{text.rstrip(':')}."
            command = None
        elif len(command) > len(own_command) + LINE_WIDTH // 4:
            is_fragment = re.search(r"(^|\. )To [^,.]*:$", text)  # such as "To count every class equally:"
            ending = ", run the command in findings.md." if is_fragment else ". The command is in findings.md."
            text, command = text.rstrip(":") + ending, None
    return replace(finding, text=text, command=command, short="")
