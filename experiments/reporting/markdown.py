"""Findings as Markdown."""

import re

from experiments.findings.report import Report


def escaped(text: str) -> str:
    """Whatever a name holds, it stays text. An underscore inside a word is harmless."""
    return re.sub(r"[\\`*\[\]<>|$~&]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


def code(text: str, indent: int = 0) -> str:
    return "\n".join(" " * (indent + 4) + line for line in text.splitlines())


def findings_markdown(report: Report) -> str:
    blocks = [f"# {escaped(report.title)}"]
    for finding in report.findings:
        blocks.append(f"- **{finding.topic}.** {escaped(finding.text)}")
        if finding.command:
            blocks.append(code(finding.command, indent=2))
    return "\n\n".join([*blocks, "To rerun:", code(report.command)]) + "\n"
