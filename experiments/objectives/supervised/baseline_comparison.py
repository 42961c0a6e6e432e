"""Comparing the winner with the baseline models, by the same test that compares configurations."""

import io
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from experiments.analysis.comparisons import against_best, compare
from experiments.analysis.factor_levels import as_factor
from experiments.analysis.runs import Runs
from experiments.analysis.sweep_record import SweepRecord
from experiments.findings.finding import Finding

TITLES = {"boosting": "boosted trees", "linear": "a linear model"}
CLASSES = {  # scikit-learn's classifier and regressor for each baseline
    "boosting": ("HistGradientBoostingClassifier", "HistGradientBoostingRegressor"),
    "linear": ("LogisticRegression", "Ridge"),
}


def against_baselines(sweep: SweepRecord, runs: Runs) -> Iterator[Finding]:
    """A verdict on the winner against the stronger baseline, and a note if a baseline could not be fitted."""
    if "baselines.csv" not in sweep.files:
        return
    metric = runs.metric
    table = pd.read_csv(io.BytesIO(sweep.files["baselines.csv"]))
    is_ok = table["status"] == "ok"
    unfitted = table[~is_ok].drop_duplicates("baseline").reindex(columns=["baseline", "evidence"])
    for name, cause in unfitted.astype(object).fillna("its scores were not finite").itertuples(index=False):
        yield Finding("Failed", f"The baseline of {TITLES[name]} could not be fitted: {cause}.")
    if not is_ok.any():
        return
    both = pd.concat([runs.winner_runs.assign(baseline="winner"), table[is_ok]], ignore_index=True)
    columns = [one.name for one in sweep.metrics]
    means = both.groupby("baseline")[columns].mean()
    rival, *others = (metric.sign * means[metric.name]).drop("winner").sort_values(ascending=False).index
    pair = both[both["baseline"].isin(["winner", rival])]
    pair = pair.assign(baseline=as_factor(pair["baseline"]))
    pair_runs = replace(runs, table=pair, factors=["baseline"], raced=False, failed=None)
    verdict = against_best(compare(pair_runs), "baseline", "winner")["verdict"].iloc[0]

    def both_scores(column: str) -> str:
        return f"{runs.metric.format(means[column]['winner'])} against {runs.metric.format(means[column][rival])}"

    evidence = f"{both_scores(metric.name)} {metric.title}"
    test = columns[-1]
    tested = test != metric.name and means[test].notna().all()
    if tested:
        evidence += f", and {both_scores(test)} on the test rows"
        # The winner was chosen on the validation rows, so a lead there must show on the test rows too.
        if verdict == "better" and metric.sign * (means[test]["winner"] - means[test][rival]) <= 0:
            verdict = "unclear"
    who = "The network" if sweep.config["objective"]["kind"] == "mlp" else "The winner"
    relation = {"better": "better than", "worse": "worse than"}.get(verdict, "as good as")
    doubt = ", as far as these rows can tell" if verdict == "unclear" else ""
    text = f"{who} is {relation} {TITLES[rival]}{doubt}: {evidence}."
    for other in others:
        on_test = f", and {metric.format(means[test][other])} on the test rows" if tested else ""
        text += f" With {TITLES[other]} it is {metric.format(means[metric.name][other])} {metric.title}{on_test}."
    if runs.n_diverged[runs.ranking[0]]:
        text += f" {who}'s means are partly filled in."
    if verdict == "worse":
        which = "trees" if rival == "boosting" else "linear model"
        classifier, regressor = CLASSES[rival]
        class_name = classifier if sweep.config["data"]["n_classes"] else regressor
        text += f" Use the {which}: scikit-learn's {class_name}."
    yield Finding("Baselines", text)
