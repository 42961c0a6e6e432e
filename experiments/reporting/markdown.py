"""findings.md: a report's findings as Markdown."""

import re

from experiments.findings.report import Report
from experiments.reporting.ranking_table import ROWS, ranking

# Markdown's punctuation, and any underscore that is not between two letters or digits. One inside a word is harmless.
SPECIAL = r"[\\`*\[\]<>|$~&]|(?<![^\W_])_|_(?![^\W_])"


def escaped(text: str) -> str:
    r"""Put text on one line, and escape whatever Markdown would treat as markup.

    Example:
        >>> print(escaped("val_acc of *_net"))
        val_acc of \*\_net
    """
    return re.sub(SPECIAL, r"\\\g<0>", " ".join(text.split()))


def code_block(text: str, indent: int = 0) -> str:
    return "\n".join(" " * (indent + 4) + line for line in text.splitlines())


def _ranking_table(report: Report) -> str:
    header, rows = ranking(report, ROWS)
    lines = [header, ["---"] * len(header), *([" ".join(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(map(escaped, line))} |" for line in lines)


def findings_markdown(report: Report) -> str:
    """The text of findings.md: the title, a bullet for each finding, the best rows, and the command to rerun."""
    blocks = [f"# {escaped(report.title)}"]
    for finding in report.findings:
        blocks.append(f"- **{finding.topic}.** {escaped(finding.text)}")
        if finding.command:
            blocks.append(code_block(finding.command, indent=2))
    if not report.paper:  # findings refer to its rows
        blocks.append(_ranking_table(report))
    return "\n\n".join([*blocks, "To rerun:", code_block(report.command)]) + "\n"
