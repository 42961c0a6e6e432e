"""Two notes on a ranking: the winner's test_metric, and a warning if a key looks like a list of problems."""

import re
from collections.abc import Iterator
from dataclasses import replace

from experiments.analysis.paper_analysis import scores_of
from experiments.analysis.problems import Design, split_into_problems
from experiments.core import shell
from experiments.findings.advisor import Advisor
from experiments.findings.finding import Finding, Priority
from experiments.findings.paper_phrases import score_text
from experiments.findings.report import Report

# Such a name may follow a prefix, as in params_dataset or config/env, and may go on with _name or _id.
NAMED = r"(?:(?:params?|config)[_ ]|.*[./])?(?:{})(?:[_.]?(?:name|id))?"
PROBLEM_KEY = re.compile(NAMED.format("data|data_?set|env|environment|task|problem|benchmark|game|corpus"), re.I)
METHOD_KEY = re.compile(NAMED.format("method|algo|algorithm|agent|approach"), re.I)


def with_design_notes(report: Report, design: Design, advisor: Advisor | None = None) -> Report:
    """Add the findings after the one that the report leads with. `advisor` is that of its sweep, if it has one."""
    if report.runs.diverged.all():
        return report
    notes = [*(() if report.paper else _test_score(report, design)), *_ranked_problems(report, design, advisor)]
    place = next(index for index, one in enumerate(report.findings) if one.topic not in ("Read", "Warning")) + 1
    return replace(report, findings=[*report.findings[:place], *notes, *report.findings[place:]])


def _test_score(report: Report, design: Design) -> Iterator[Finding]:
    if not design.test_metric:
        return
    (problem,) = split_into_problems(report.runs, design, report.sweep)
    winner = int(report.runs.ranking[0])
    score = f"no {design.test_metric}"
    if problem.is_tested[winner]:
        score = score_text(problem.reported, scores_of(problem.tested({winner: ""})).iloc[0])
    yield Finding("Test", f"The winner has {score}.", priority=Priority.ANSWER)


def _ranked_problems(report: Report, design: Design, advisor: Advisor | None) -> Iterator[Finding]:
    varied = [key for key in report.surveyed.varied if key != design.compare]
    key = next(filter(PROBLEM_KEY.fullmatch, varied), None)
    if not key or design.across or design.ablate or len(report.surveyed.varied) < 2:
        return
    roles = {"across": key}
    if not design.compare and (method := next(filter(METHOD_KEY.fullmatch, varied), None)):
        roles["compare"] = method
    text = f"The winner is just the best result on the easiest {key}, because {key} was tuned like any other key."
    if advisor is None:
        flags = shell.join(word for role, name in roles.items() for word in (f"--{role}", name))
        command: str | None = f"{report.command} {flags}"
    else:
        changes = {f"run.{role}": [name] for role, name in roles.items()}
        if advisor.searched:
            command = advisor.commands.again(changes)
        else:
            command = advisor.commands.repeat(advisor.winner_settings, advisor.swept_grid() | changes)
    ending = ":" if command else f", add {' '.join(map('='.join, roles.items()))}."
    yield Finding("Warning", f"{text} To compare over every {key}{ending}", command)
