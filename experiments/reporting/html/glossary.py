"""The page's glossary: the terms that a newcomer may not know. An objective adds its own keys and diagnoses."""

import re

from experiments.findings.report import Report

ALWAYS = "configuration interval seed"  # the terms that every page uses
TERMS = {
    "configuration": "One value for each swept key.",
    "trial": "One configuration, run on one seed.",
    "seed": "The number that fixes a run's luck, such as its starting weights. More seeds give narrower intervals.",
    "interval": "The range in which the true value lies, with 95% confidence.",
    "validation": "Rows kept out of training, and used to choose between configurations.",
    "test": "Rows kept out of training, and used to judge the choice.",
    "points": "Percentage points: 91% is 1 point above 90%.",
    "margin": "A difference smaller than this counts as none. The key margin sets it.",
    "equivalent": "The whole interval of the difference lies within the margin.",
    "unclear": "The interval allows both no difference and one that matters. More seeds may settle it.",
    "interaction": "The effect of one key depends on the value of another.",
    "variance": "How widely the scores differ from run to run, over the whole sweep.",
    "noise": "The part of the variance that no key explains.",
    "finalist": "One of a search's best configurations, run again on seeds that had no part in choosing it.",
    "Pareto front": "The configurations for which no other is better on one metric and no worse on the rest.",
    "fold": "One of several equal parts of the rows. Each in turn validates what the others have trained.",
    "baseline": "A standard model with its default settings, fitted to the same rows.",
    "balanced accuracy": "The mean of each class's own accuracy, so that rare classes count as much as common ones.",
    "AUC": "The chance that a row of a class is ranked above a row outside it. Guessing scores 0.5.",
    "F1": "The harmonic mean of precision and recall.",
    "log loss": "Minus the mean logarithm of the probability given to the true class. Lower is better.",
    "RMSE": "The root of the mean squared error, in the label's units. Lower is better.",
    "MAE": "The mean absolute error, in the label's units. Lower is better.",
    "R²": "The share of the label's variance that is explained. Guessing the mean scores 0.",
    "problem": "A value of the key that across names, such as a data set. Problems are never ranked.",
    "normalised": "Scaled within each problem, from its lowest score (0) to its highest (1).",
    "diverged": "The score stopped being a finite number.",
}


def used_terms(report: Report, own: dict[str, str]) -> dict[str, str]:
    """The terms that this report uses, from A to Z, with their definitions. `own` holds the objective's terms."""
    verdicts = ["margin equivalent", *set(report.comparisons["verdict"])] if len(report.comparisons) else []
    sentences = " ".join(map(str, report.findings))
    prose = " ".join([ALWAYS, sentences, *verdicts])
    if report.paper and report.paper.design.ablate:  # there the word means the setting that is changed
        prose = re.sub("baseline", "", prose, flags=re.IGNORECASE)
    if report.searched:
        prose += " finalist"
    general = {term: about for term, about in TERMS.items() if re.search(rf"\b{term}s?\b", prose, re.IGNORECASE)}
    mentioned_keys = re.findall(r"(\w+)=", sentences)
    keys = {f"{key}=": own[key] for key in (*report.runs.factors, *mentioned_keys) if key in own}
    causes = {*report.surveyed.table.get("diagnosis", ()), *(cause for cause, _ in report.diagnoses.values())}
    diagnoses = {cause: own[cause] for cause in causes if cause in own}
    return dict(sorted((general | keys | diagnoses).items(), key=lambda entry: entry[0].lower()))
