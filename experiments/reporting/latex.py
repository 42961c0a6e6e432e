"""A `PaperTable` as LaTeX. It needs only the package booktabs."""

import re

from experiments.core.formatting import printable
from experiments.reporting.paper_table import Entry, PaperTable

MAX_INLINE_INTERVALS = 2  # in one row. With more, the intervals go on a line of their own, to fit the page
REPLACEMENTS = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*`"},  # these mean something after \\, ! or ?
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "–": "--",
}


def escaped(text: str) -> str:
    r"""Text that LaTeX prints as it is.

    Example:
        >>> print(escaped("top_5 & 10%"))
        top\_5 \& 10\%
    """
    return re.sub("-(?=-)", "\0", printable(text)).translate(str.maketrans(REPLACEMENTS | {"\0": "-{}"}))


def latex_table(table: PaperTable, label: str) -> str:
    """A table environment, to be read with \\input. `label` is its name for \\ref, after "tab:"."""
    rows = [row for group in table.groups for row in group]
    inline = all(sum(bool(entry.interval) for entry in row) <= MAX_INLINE_INTERVALS for row in rows)
    columns = "".join(("r" if inline else "c") if entry.is_number else "l" for entry in rows[0])
    caption = table.caption + (f" Bold marks {table.mark}." if table.mark else "")
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escaped(caption)}}}",
        rf"\label{{tab:{label}}}",
        r"\smallskip",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        _line(list(map(escaped, table.header))),
    ]
    for group in table.groups:
        lines.append(r"\midrule")
        for row in group:
            texts, intervals = list(map(_text, row)), list(map(_interval, row))
            if inline:
                lines.append(_line([f"{text} {ends}".strip() for text, ends in zip(texts, intervals, strict=True)]))
            else:
                lines += [_line(texts) + "[-2pt]", _line(intervals)] if any(intervals) else [_line(texts)]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _text(entry: Entry) -> str:
    text = _number(entry.text) if entry.is_number else escaped(entry.text)
    return rf"\textbf{{{text}}}" if entry.marked else text


def _interval(entry: Entry) -> str:
    return rf"{{\scriptsize [{', '.join(map(_number, entry.interval))}]}}" if entry.interval else ""


def _number(text: str) -> str:
    return re.sub("^-(?!-)", "$-$", escaped(text))
