"""The report that the keys across, compare and ablate ask for. Its findings are not about one winner."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from experiments.analysis.ablations import Ablations
from experiments.analysis.conditional_factors import overall_importance, split_by_condition
from experiments.analysis.methods import Methods
from experiments.analysis.paper_analysis import PaperAnalysis
from experiments.analysis.problems import split_into_problems
from experiments.analysis.runs import Runs
from experiments.analysis.shared_setting import SharedSetting
from experiments.analysis.sweep_record import SweepRecord
from experiments.analysis.variance_shares import VarianceShares
from experiments.core.formatting import counted, listed
from experiments.findings.ablations import ablation_findings
from experiments.findings.advisor import Advisor
from experiments.findings.finding import Finding
from experiments.findings.methods import method_findings
from experiments.findings.paper_advice import next_steps, sweep_warnings
from experiments.findings.report import Report
from experiments.findings.search import search_findings, time_findings
from experiments.findings.several_metrics import per_problem_findings
from experiments.findings.shared_setting import shared_setting_findings


def paper_table_report(analysis: PaperAnalysis, command: str, notes: Sequence[Finding]) -> Report:
    """The report on an imported table. The arguments are like those of `table_report`."""
    read, warnings = ([note for note in notes if (note.topic == "Read") == wanted] for wanted in (True, False))
    runs = analysis.runs
    title, findings = _title_and_findings(analysis)
    return Report(
        title,
        command,
        runs,
        runs,
        analysis.summary([runs.metric]),
        analysis.comparisons,
        _importance(analysis, runs),
        [*read, *findings, *warnings, *_missing_scores(analysis), _limits(analysis)],
        paper=analysis,
    )


def paper_sweep_report(analysis: PaperAnalysis, sweep: SweepRecord, advisor_type: type[Advisor]) -> Report:
    """The report on a sweep, with the warnings and the advice of its kind of objective."""
    config, runs = sweep.config, analysis.runs
    surveyed = sweep.explored or runs
    advisor = advisor_type(sweep, runs)
    title, findings = _title_and_findings(analysis)
    findings += per_problem_findings(analysis)
    findings += [*time_findings(sweep), *search_findings(sweep, runs)]
    findings += [*sweep_warnings(analysis, sweep, advisor_type), *_missing_scores(analysis)]
    findings += [*next_steps(analysis, advisor), _limits(analysis)]
    if not config["complete"]:
        findings.insert(
            0,
            Finding(
                "Warning", "This sweep was stopped early, so some trials are missing. To finish it:", config["command"]
            ),
        )
    return Report(
        config["options"]["question"] or title,
        config["command"],
        runs,
        surveyed,
        analysis.summary(sweep.metrics),
        analysis.comparisons,
        _importance(analysis, sweep.learnt_from or runs),
        findings,
        sweep,
        diagnoses=advisor.diagnoses(),
        explored_diagnoses=advisor_type(sweep, surveyed).diagnoses() if sweep.explored else {},
        paper=analysis,
    )


def _title_and_findings(analysis: PaperAnalysis) -> tuple[str, list[Finding]]:
    design = analysis.design
    across = f" across {design.across}" if design.across else ""
    if isinstance(analysis, Methods):
        return f"A comparison of {design.compare}{across}", list(method_findings(analysis))
    if isinstance(analysis, Ablations):
        return f"An ablation of {', '.join(analysis.tuned_keys)}{across}", list(ablation_findings(analysis))
    assert isinstance(analysis, SharedSetting)
    return f"One configuration{across}", list(shared_setting_findings(analysis))


def _importance(analysis: PaperAnalysis, runs: Runs) -> VarianceShares:
    """The shares of the variance within problems. Each problem's scores are standardised, and count as replicates."""
    if not (across := analysis.design.across):
        return overall_importance(split_by_condition(runs))
    problems = split_into_problems(runs, replace(analysis.design, test_metric=None))
    table = pd.concat([problem.runs.table for problem in problems])
    scores = table.groupby(across, observed=True)[runs.metric.name]
    table[runs.metric.name] = ((table[runs.metric.name] - scores.transform("mean")) / scores.transform("std")).fillna(0)
    factors, metric = [key for key in runs.factors if key != across], replace(runs.metric, margin=0.0)
    pooled = Runs(table, factors, metric, replicate=None, finalists=runs.finalists, listed=runs.listed)
    return overall_importance(split_by_condition(pooled))


def _missing_scores(analysis: PaperAnalysis) -> Iterator[Finding]:
    name = analysis.reported.name
    if n := sum(problem.runs.table[name].isna().sum() for problem in analysis.problems):
        yield Finding("Warning", f"{name} is missing from {counted(n, 'run')}. The means leave them out.")


def _limits(analysis: PaperAnalysis) -> Finding:
    runs, reported = analysis.runs, analysis.reported
    sentences = []
    tuned = [key for key in analysis.tuned_keys if key in runs.varied]
    if tuned and isinstance(analysis, Methods):
        each = "method and problem" if analysis.design.across else "method"
        sentences.append(
            f"For each {each}, {listed(tuned)} {'was' if len(tuned) == 1 else 'were'} tuned on {runs.metric.title}."
        )
    elif tuned and isinstance(analysis, SharedSetting):
        sentences.append("The winner has the best mean score after each problem's scores are scaled from 0 to 1.")
        if reported.name == runs.metric.name:
            sentences.append(
                "The gaps are overstated, because each problem's own best is scored on the runs that chose it."
            )
    elif isinstance(analysis, Ablations):
        sentences.append("Each change was tried alone, so two changes together may have another effect.")
    sentences.append(f"A {'lower' if reported.minimize else 'higher'} {reported.title} was taken as better.")
    if any(problem.tested({0: ""}).few_rows for problem in analysis.problems):
        sentences.append("Few rows were held out. The comparisons allow for that, but the means' intervals do not.")
    elif runs.folds:
        sentences.append("The intervals show noise from folds and seeds, and not from the choice of test rows.")
    else:
        sentences.append("The intervals show noise from seeds, and not from the choice of data.")
    return Finding("Limits", " ".join(sentences))
