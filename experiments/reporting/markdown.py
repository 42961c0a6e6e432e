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


def _ranking_text(report: Report) -> str:
    header, rows = ranking(report, ROWS)
    lines = [
        [" ".join(text.split()) for text in line]
        for line in (header, *([" ".join(cell) for cell in row] for row in rows))
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def findings_markdown(report: Report) -> str:
    """The text of findings.md: the title, a bullet for each finding, the best rows, and the command to rerun."""
    blocks = [f"# {escaped(report.title)}"]
    for finding in report.findings:
        blocks.append(f"- **{finding.topic}.** {escaped(finding.text)}")
        if finding.command:
            blocks.append(code_block(finding.command, indent=2))
    if not report.paper:  # findings refer to its rows
        blocks += ["The ranking:", code_block(_ranking_text(report))]
    return "\n\n".join([*blocks, "To rerun:", code_block(report.command)]) + "\n"
