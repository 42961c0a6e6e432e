"""The sentences on the winner against the baseline models."""

from collections.abc import Iterator

from experiments.analysis.baselines import TITLES, WINNER, Baseline, baseline_trials, picked_its_epoch
from experiments.analysis.runs import Runs
from experiments.analysis.sweep_record import SweepRecord
from experiments.findings.finding import Finding, Priority
from experiments.findings.gap_formatting import format_gap
from experiments.findings.names import full_name

CLASSES = {  # scikit-learn's classifier and regressor for each baseline
    "boosting": ("HistGradientBoostingClassifier", "HistGradientBoostingRegressor"),
    "linear": ("LogisticRegression", "Ridge"),
}
STUDY_QUESTION = "Which network suits this table, and does it beat boosted trees?"


def study_answer(sweep: SweepRecord, runs: Runs, baselines: list[Baseline], is_guessing: bool) -> Iterator[Finding]:
    """The answer to study=tabular. `is_guessing` says that the winner scores no more than a constant prediction."""
    trees = next((baseline for baseline in baselines if baseline.name == "boosting"), None)
    if not trees or sweep.config["options"]["question"] != STUDY_QUESTION:
        return
    if is_guessing and trees.verdict != "worse":
        yield Finding(
            "Answer", f"By {runs.metric.title}, neither the networks nor boosted trees clearly beat guessing."
        )
    else:  # in the short answer, the findings on the winner and on the baselines say the same
        is_clear = runs.comparator.could_be_best.sum() == 1
        best = "suits this table best" if is_clear else "scores best, though not clearly"
        text = f"The network with {full_name(runs, runs.ranking[0])} {best}. It {_relation(runs, trees)}."
        yield Finding("Answer", text, priority=Priority.DETAIL)


def against_baselines(sweep: SweepRecord, runs: Runs, baselines: list[Baseline]) -> Iterator[Finding]:
    """A verdict on the winner against each baseline, and a note on any that could not be fitted."""
    unfitted = baseline_trials(sweep).query("status != 'ok'").reindex(columns=["baseline", "evidence"])
    for name, causes in (
        unfitted.astype(object).fillna("its scores were not finite").groupby("baseline", observed=True)["evidence"]
    ):
        some = f" on {len(causes)} of its seeds" if name in [baseline.name for baseline in baselines] else ""
        yield Finding("Failed", f"The baseline of {TITLES[name]} could not be fitted{some}: {causes.iloc[0]}.")
    if not baselines:
        return
    who = "The network" if sweep.config["objective"]["kind"] == "mlp" else "The winner"
    subject, why = who, []
    if runs.metric.name not in baselines[0].leads:
        subject = f"On the test rows, {who.lower()}"
    elif picked_its_epoch(sweep, runs) and not baselines[0].is_flattered:  # so the gap is not that of the ranking
        subject = f"After that correction, {who.lower()}"
        fair = runs.metric.format(baselines[0].leads[runs.metric.name][WINNER])
        shown = runs.metric.format(runs.sign * runs.means[runs.ranking[0]])
        why = [
            "The network's validation score may be optimistic, because its best epoch was picked on the same data.",
            f"Corrected for that, it is {'still ' * (fair == shown)}{fair}.",
        ]
    verdicts = [
        f"{'It' if index else subject} {_relation(runs, baseline)}." for index, baseline in enumerate(baselines)
    ]
    details = [f"Compared with {TITLES[baseline.name]}, it has {_evidence(runs, baseline)}." for baseline in baselines]
    if picked_its_epoch(sweep, runs) and not why:
        details.append(_how_made_fair(runs, baselines[0]))
    if runs.n_diverged[runs.ranking[0]]:
        details.append(f"{who}'s means include diverged runs.")
    advice = []
    if stronger := next((baseline.name for baseline in baselines if baseline.verdict == "worse"), None):
        class_name = CLASSES[stronger][not sweep.config["data"]["n_classes"]]
        advice.append(f"Use the {'trees' if stronger == 'boosting' else 'linear model'}: scikit-learn's {class_name}.")
    short = " ".join([*why, *verdicts, *advice])
    yield Finding("Baselines", " ".join([*why, *verdicts, *details, *advice]), priority=Priority.ANSWER, short=short)


def _relation(runs: Runs, baseline: Baseline) -> str:
    """What the winner does against a baseline. An unclear verdict says which of the two is ahead."""
    title, lead = TITLES[baseline.name], runs.sign * next(iter(baseline.leads.values()))["diff"]
    gap = format_gap(runs, float(f"{abs(lead):.2g}"))
    if baseline.verdict == "equivalent":
        return f"is as good as {title}, to within {format_gap(runs, runs.metric.margin)}"
    if baseline.verdict != "unclear":
        return f"clearly {'beats' if baseline.verdict == 'better' else 'loses to'} {title}, by {gap}"
    if not lead:
        return f"is level with {title} so far"
    return f"{'leads' if lead > 0 else 'trails'} {title} by {gap}, but that could be chance"


def _evidence(runs: Runs, baseline: Baseline) -> str:
    metric = runs.metric
    return ", and ".join(
        f"{metric.format(lead[WINNER])} against {metric.format(baseline.scores[f'{column}_mean'])} "
        + (metric.title if column == metric.name else "on the test rows")
        for column, lead in baseline.leads.items()
    )


def _how_made_fair(runs: Runs, baseline: Baseline) -> str:
    flattered = "The network's validation score is optimistic, because those rows also chose its epoch"
    if runs.metric.name not in baseline.leads:
        return f"{flattered}. So only the test rows count here."
    return f"{flattered}. To compare fairly, use folds=5 with as many seeds."
