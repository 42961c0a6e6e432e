"""How a winner stands against the baselines, by the rule that judges everything else."""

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
CLASSES = {  # scikit-learn's, for classes and for a regression
    "boosting": ("HistGradientBoostingClassifier", "HistGradientBoostingRegressor"),
    "linear": ("LogisticRegression", "Ridge"),
}


def against_baselines(sweep: SweepRecord, runs: Runs) -> Iterator[Finding]:
    """One verdict, against the stronger baseline."""
    if "baselines.csv" not in sweep.files:
        return
    table, metric = pd.read_csv(io.BytesIO(sweep.files["baselines.csv"])), runs.metric
    if (unfinished := table[table["status"] != "ok"]).size:
        name, cause = unfinished[["baseline", "evidence"]].fillna("its scores were not finite").iloc[0]
        yield Finding("Failed", f"The baseline of {TITLES[name]} could not be fitted: {cause}.")
    if (table := table[table["status"] == "ok"]).empty:
        return
    both = pd.concat([runs.winner_runs.assign(baseline="winner"), table], ignore_index=True)
    columns = [one.name for one in sweep.metrics]
    means = both.groupby("baseline")[columns].mean()
    rival, *others = (metric.sign * means[metric.name]).drop("winner").sort_values(ascending=False).index
    pair = both[both["baseline"].isin(["winner", rival])]
    duel = replace(runs, table=pair.assign(baseline=as_factor(pair["baseline"])), factors=["baseline"], raced=False)
    verdict = against_best(compare(duel), "baseline", "winner")["verdict"].iloc[0]

    def figures(column: str) -> str:
        return f"{runs.metric.format(means[column]['winner'])} against {runs.metric.format(means[column][rival])}"

    evidence, test = f"{figures(metric.name)} {metric.title}", columns[-1]
    if test != metric.name and means[test].notna().all():
        evidence += f", and {figures(test)} on the test rows"
        # The winner was chosen on the validation rows, so a lead there must show on the test rows too.
        if verdict == "better" and metric.sign * (means[test]["winner"] - means[test][rival]) <= 0:
            verdict = "unclear"
    who = "The network" if sweep.config["objective"]["kind"] == "mlp" else "The winner"
    stands = {"better": "better than", "worse": "worse than"}.get(verdict, "as good as")
    doubt = ", as far as these rows can tell" if verdict == "unclear" else ""
    text = f"{who} is {stands} {TITLES[rival]}{doubt}: {evidence}."
    for other in others:
        text += f" With {TITLES[other]} it is {runs.metric.format(means[metric.name][other])}."
    if verdict == "worse":
        which = "trees" if rival == "boosting" else "linear model"
        text += f" Use the {which}: scikit-learn's {CLASSES[rival][not sweep.config['data']['n_classes']]}."
    yield Finding("Baselines", text)
