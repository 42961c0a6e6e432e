"""The limits on what a report says, checked on what the terminal prints."""

import io
import re
from contextlib import redirect_stdout

from experiments.reporting.terminal import show_report


def printed_answer(report, **options):
    """What stands under the table and its legend."""
    with redirect_stdout(io.StringIO()) as out:
        show_report(report, **options)
    return out.getvalue().strip().split("\n\n", 2)[2]


def assert_brief(report):
    answer = printed_answer(report)
    assert len(answer.split()) <= 150, answer
    for finding in [*report.findings, *report.short_answer]:
        for sentence in re.split(r"(?<=\.) ", finding.text):
            assert len(sentence.split()) <= 25, sentence
