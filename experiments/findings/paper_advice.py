"""What a sweep adds to the findings on methods, problems or ablations: its warnings, and what to run next."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from experiments.analysis.ablations import Ablations
from experiments.analysis.methods import Methods
from experiments.analysis.paper_analysis import PaperAnalysis
from experiments.analysis.problems import Problem
from experiments.analysis.summary import summarise
from experiments.analysis.sweep_record import SweepRecord
from experiments.core.formatting import counted, listed
from experiments.core.limits import MAX_TRIALS
from experiments.core.space import INACTIVE
from experiments.findings.advisor import Advisor
from experiments.findings.command_syntax import Grid, spelt
from experiments.findings.finding import Finding
from experiments.findings.lost_trials import lost_trial_findings
from experiments.findings.paper_phrases import on_problem
from experiments.findings.range_extension import RangeEdge, edge_of_grid, extended_values

MAX_WARNINGS = 6  # of those that concern only some problems
MAX_CAUSES = 2


def sweep_warnings(analysis: PaperAnalysis, sweep: SweepRecord, advisor_type: type[Advisor]) -> Iterator[Finding]:
    """The trials that were lost, and the advisor's warnings on each problem. One that all problems share comes once."""
    across = analysis.design.across
    lost = ("Failed", "Diverged")
    yield from (one for one in lost_trial_findings(sweep.trials, analysis.runs, across) if one.topic in lost)
    for key in filter(None, (across, analysis.design.compare)):
        ranked = {*analysis.runs.table[key], *analysis.runs.all_failed[key]}
        if unconfirmed := [value for value in sweep.trials[key].unique() if value not in ranked]:
            yield Finding("Warning", f"{listed(unconfirmed)} is left out, as its search gave no final score.")
    parts = sweep.split_by(across) if across else {"": sweep}
    found: dict[tuple[str, str], tuple[Finding, list[str]]] = {}
    for problem in analysis.problems:
        part = replace(parts[problem.name], files={}) if across else sweep  # the saved winner belongs to one problem
        advisor = advisor_type(part, problem.runs)
        for finding in advisor.warnings(summarise(problem.runs, sweep.metrics)):
            if finding.topic not in lost:
                found.setdefault((finding.topic, finding.text), (finding, []))[1].append(problem.name)
        if isinstance(analysis, Ablations) and not across:
            yield from advisor.causes(MAX_CAUSES)
    yield from (finding for finding, names in found.values() if len(names) == len(analysis.problems))
    partial_warnings = [(finding, names) for finding, names in found.values() if len(names) < len(analysis.problems)]
    for finding, names in partial_warnings[:MAX_WARNINGS]:
        where = listed(names, 3)
        yield replace(
            finding, text=on_problem(where, finding.text), short=finding.short and on_problem(where, finding.short)
        )


def next_steps(analysis: PaperAnalysis, advisor: Advisor) -> Iterator[Finding]:
    """Suggest a wider range where a method may be poorly tuned, and more seeds where a verdict is open."""
    if isinstance(analysis, Methods) and not advisor.searched:
        yield from _wider_ranges(analysis, advisor)
    if not (n_open := len(analysis.open_verdicts())):
        return
    text = f"{counted(n_open, 'comparison')} {'is' if n_open == 1 else 'are'} still unclear."
    changes, remedy = {"seeds": ["auto"]}, "Add seeds"
    if compute := advisor.config["options"].get("compute"):
        changes, remedy = {"run.compute": [f"{2 * compute:g}"]}, "Search for longer"
    elif analysis.runs.raced:
        changes["max_trials"] = [str(min(round(3 * len(analysis.runs.table), -1), MAX_TRIALS))]
        remedy = "Allow seeds=auto more trials"
    if advisor.searched:
        command = advisor.commands.again(changes)
    else:
        command = advisor.commands.or_shorter(_command(analysis, advisor, changes), changes)
    keys = " ".join(f"{spelt(key, advisor.config['objective'])}={value}" for key, (value,) in changes.items())
    yield Finding("Next", f"{text} {remedy}{':' if command else f', with {keys}.'}", command)


def _command(analysis: PaperAnalysis, advisor: Advisor, changes: Grid) -> str:
    grid = advisor.swept_grid()
    if isinstance(analysis, Ablations):  # the first value of each key is the baseline
        for key in grid.keys() & set(analysis.tried):
            grid[key] = list(dict.fromkeys([analysis.baseline[key], *analysis.tried[key]]))
        grid["run.ablate"] = ["true"]
    return advisor.commands.repeat(advisor.winner_settings, grid | changes)


def _wider_ranges(methods: Methods, advisor: Advisor) -> Iterator[Finding]:
    grid, clauses = advisor.swept_grid(), []
    wider: Grid = {}
    for key in methods.tuned_keys:
        swept = advisor.config["settings"][key]
        if key not in advisor.winner_settings or not all(type(value) in (int, float) for value in swept):
            continue
        at_edge: dict[float, tuple[RangeEdge, list[str]]] = {}
        for name, chosen in methods.chosen.items():
            for method, index in chosen.items():
                if edge := _proven_edge(methods.by_name[name], index, key, swept):
                    at_edge.setdefault(edge.value, (edge, []))[1].append(f"{method} on {name}" if name else method)
        for edge, cells in at_edge.values():
            if values := extended_values(edge, 1, partial(advisor.can_extend_to, key, edge=edge)):
                wider[key] = sorted(
                    {*wider.get(key, grid[key]), values[-1 if edge.upward else 0]} - {INACTIVE}, key=float
                )
                clauses.append(
                    f"The {'highest' if edge.upward else 'lowest'} {key} tried was best for {listed(cells, 4)}."
                )
    if wider:
        text = f"{' '.join(clauses)} Try a wider range:"
        yield Finding("Next", text, _command(methods, advisor, wider))


def _proven_edge(problem: Problem, index: int, key: str, swept: list[float]) -> RangeEdge | None:
    """The edge of `swept` at which a configuration lies, if it beats the one with the next value."""
    configurations = problem.runs.configurations
    values = pd.to_numeric(configurations[key].astype(str), errors="coerce")  # NaN where the key does not apply
    edge = edge_of_grid(swept, float(values[index]), pd.DataFrame(), 0) if pd.notna(values[index]) else None
    if edge is None:
        return None
    others = configurations.drop(columns=key)
    is_next = (others == others.loc[index]).all(axis=1) & (values == edge.tried[0])
    beats_it = is_next.any() and problem.runs.comparator.verdict(np.array([index]), np.flatnonzero(is_next)) == "better"
    return edge if beats_it else None
