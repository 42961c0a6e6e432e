"""Testing every claim, and writing the verdicts as a table, a README and an HTML page."""

import pandas as pd

from experiments.analysis.summary import summarise
from experiments.analysis.sweep_record import SweepRecord
from experiments.articles.claims import CLAIMS
from experiments.articles.evidence import Evidence
from experiments.articles.figures import draw_groups
from experiments.articles.grids import SHORTENED
from experiments.core.metric import Metric
from experiments.reporting.html.templating import render
from experiments.stats.t_intervals import t_interval
from experiments.storage.folder_publishing import Files
from experiments.storage.safe_csv import to_csv

OUTCOMES = {True: "passed", False: "failed", None: "undecided"}


def evaluate_claims(sweeps: dict[str, SweepRecord]) -> pd.DataFrame:
    """Test every claim. Returns claims.csv: a row for each claim, with its measurement, verdict and reason."""
    rows = []
    for claim in CLAIMS:
        result = claim.test(Evidence(sweeps))
        found = "; ".join(check.found for check in result.checks)
        measured, low, high = (round(float(value), 4) for value in t_interval(result.measured))
        rows.append(
            {
                "id": claim.id,
                "claim": claim.claim,
                "article": claim.article,
                "measured": measured,
                "low": low,
                "high": high,
                "verdict": result.verdict,
                "reason": f"{found[0].upper()}{found[1:]}. {result.remark}".strip(),
                "unit": result.unit,
                "seeds": len(result.measured),
                "rule": "; ".join(f"{check.rule} ({OUTCOMES[check.passed]})" for check in result.checks),
            }
        )
    return pd.DataFrame(rows)


def output_files(claims: pd.DataFrame, sweeps: dict[str, SweepRecord], quick: bool) -> Files:
    """The files of the output folder. `claims` comes from `judge`. If `quick`, they say that the run was shortened."""
    groups = draw_groups(sweeps)
    values = {
        "title": "Two articles on MNIST, claim by claim",
        "shortened": SHORTENED if quick else "",
        "claims": claims.set_index("id", drop=False).to_dict("index"),
        "groups": groups,
        "commands": {name: sweep.config["command"] for name, sweep in sweeps.items()},
    }
    accuracies = [Metric(name, name, percent=True) for name in ("train_acc", "test_acc")]
    summaries = {name: summarise(sweep.runs, accuracies) for name, sweep in sweeps.items() if sweep.runs}
    return {
        "claims.csv": to_csv(claims.assign(reason=claims["reason"] + f" {SHORTENED}") if quick else claims),
        "README.md": render("articles.md", **values).encode(),
        "report.html": render("articles.html", **values).encode(),
        **{f"plots/{group.picture.name}.png": group.picture.png for group in groups},
        **{f"summaries/{name}.csv": to_csv(summary) for name, summary in summaries.items()},
    }
