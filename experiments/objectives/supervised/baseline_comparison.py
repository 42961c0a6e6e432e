"""The sentences on the winner against the baseline models."""

from collections.abc import Iterator

from experiments.analysis.baselines import TITLES, WINNER, Baseline, baseline_trials, picked_its_epoch
from experiments.analysis.runs import Runs
from experiments.analysis.sweep_record import SweepRecord
from experiments.findings.finding import Finding
from experiments.findings.gap_formatting import format_gap

CLASSES = {  # scikit-learn's classifier and regressor for each baseline
    "boosting": ("HistGradientBoostingClassifier", "HistGradientBoostingRegressor"),
    "linear": ("LogisticRegression", "Ridge"),
}
RELATIONS = {
    "better": "is better than",
    "worse": "is worse than",
    "equivalent": "is as good as",
    "unclear": "cannot be told apart from",
}
STUDY_QUESTION = "Which network suits this table, and does it beat boosted trees?"
ANSWERS = {
    "better": "It beats boosted trees",
    "worse": "It does not beat boosted trees, which are better",
    "equivalent": "It does not beat boosted trees, which are as good",
    "unclear": "These rows cannot tell whether it beats boosted trees",
}


def study_answer(sweep: SweepRecord, runs: Runs, baselines: list[Baseline], is_guessing: bool) -> Iterator[Finding]:
    """The answer to study=tabular. `is_guessing` says that the winner scores no more than a constant prediction."""
    trees = next((baseline for baseline in baselines if baseline.name == "boosting"), None)
    if not trees or sweep.config["options"]["question"] != STUDY_QUESTION:
        return
    if is_guessing and trees.verdict != "worse":
        text = f"By {runs.metric.title}, neither the networks nor boosted trees clearly beat guessing."
    else:
        is_clear = runs.comparator.could_be_best.sum() == 1
        best = "suits this table best" if is_clear else "scores best, though not clearly"
        text = f"The network with {runs.names[runs.ranking[0]]} {best}. {ANSWERS[trees.verdict]}."
        lead = runs.sign * next(iter(trees.leads.values()))["diff"]
        if lead:
            text += f" It is {'ahead' if lead > 0 else 'behind'} by {format_gap(runs, abs(lead))}."
    yield Finding("Answer", text)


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
    sentences = [
        f"{'It' if index else who} {RELATIONS[baseline.verdict]} {TITLES[baseline.name]}: {_evidence(runs, baseline)}."
        for index, baseline in enumerate(baselines)
    ]
    if picked_its_epoch(sweep, runs):
        sentences.append(_how_made_fair(runs, baselines[0]))
    if runs.n_diverged[runs.ranking[0]]:
        sentences.append(f"{who}'s means are partly filled in.")
    if stronger := next((baseline.name for baseline in baselines if baseline.verdict == "worse"), None):
        class_name = CLASSES[stronger][not sweep.config["data"]["n_classes"]]
        which = "trees" if stronger == "boosting" else "linear model"
        sentences.append(f"Use the {which}: scikit-learn's {class_name}.")
    yield Finding("Baselines", " ".join(sentences))


def _evidence(runs: Runs, baseline: Baseline) -> str:
    metric = runs.metric
    return ", and ".join(
        f"{metric.format(lead[WINNER])} against {metric.format(baseline.scores[f'{column}_mean'])} "
        + (metric.title if column == metric.name else "on the test rows")
        for column, lead in baseline.leads.items()
    )


def _how_made_fair(runs: Runs, baseline: Baseline) -> str:
    flattered = "The ranking flatters the network, whose epoch was picked on the validation rows"
    if runs.metric.name not in baseline.leads:
        return f"{flattered}, so only the test rows count here."
    if baseline.is_flattered:
        return f"{flattered}. To compare fairly, use folds=5 with as many seeds."
    return f"{flattered}. Here each fold takes the epoch that is best on the others."
