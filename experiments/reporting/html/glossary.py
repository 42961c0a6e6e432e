"""The page's glossary: the terms that a newcomer may not know. An objective adds its own keys and diagnoses."""

import re

from experiments.findings.report import Report

TERMS = {
    "key": "A named setting, such as the learning rate. It is also called a hyperparameter.",
    "configuration": "One choice of a value for each key that the sweep varies.",
    "trial": "One training of one configuration, with one seed.",
    "seed": "The number that fixes a run's random choices, such as its first weights. More seeds narrow the intervals.",
    "interval": "The range in which the true value lies, with 95% confidence.",
    "too noisy": "The runs differ so much from each other that their interval would be too wide to be of use.",
    "too few seeds": "With so few runs, the interval would be too wide to be of use. Raise seeds to get one.",
    "filled in": "A run that diverged has no score. It gets a poor one, so that its configuration is not flattered.",
    "epoch": "One pass through the training data.",
    "validation": "Data that is kept out of training, and used to choose between configurations.",
    "test": "Data that is used neither to train nor to choose, so that it gives a fair score for the winner.",
    "points": "Percentage points: 91% is 1 point above 90%.",
    "margin": "The smallest difference between two scores that matters. You can set it with the key margin.",
    "equivalent": "Two scores are equivalent if the whole interval of their difference lies within the margin.",
    "unclear": "The runs cannot tell whether the difference is zero or large enough to matter. More seeds may tell.",
    "interaction": "The effect of one key depends on the value of another.",
    "variance": "A measure of how much the scores differ from run to run, over the whole sweep.",
    "noise": "The part of the variance that no key explains.",
    "finalist": "One of a search's best configurations. It is trained again on new seeds, to give it a fair score.",
    "full training run": "The compute of one run that trains to its end. A run that is stopped halfway costs 0.5.",
    "Pareto front": "The configurations that no other one beats on one metric without losing on another.",
    "fold": "One of several equal parts of the data. Each part in turn is used to validate, while the others train.",
    "baseline": "A standard model with its default settings, trained on the same data for comparison.",
    "balanced accuracy": "The mean of each class's own accuracy, so that rare classes count as much as common ones.",
    "AUC": "The chance that an example of a class gets a higher score than one outside it. Guessing scores 0.5.",
    "F1": "A score from 0 to 1 that is high only if a class is rarely missed and rarely predicted wrongly.",
    "log loss": "Minus the mean logarithm of the probability given to the true class. Lower is better.",
    "RMSE": "The root of the mean squared error, in the label's units. Lower is better.",
    "MAE": "The mean absolute error, in the label's units. Lower is better.",
    "R²": "The share of the label's variance that is explained. Guessing the mean scores 0.",
    "problem": "One of the tasks, such as data sets, on which the methods are compared. The key across names them.",
    "normalised": "Rescaled so that each problem's lowest score is 0 and its highest is 1.",
    "diverged": "Training became unstable, and the score stopped being a finite number.",
}


def used_terms(report: Report, own: dict[str, str], prose: str) -> dict[str, str]:
    """The terms in `prose`, the page's text, from A to Z, with their definitions. `own` holds the objective's terms."""
    sentences = " ".join(map(str, report.findings))
    prose = prose.replace("filled-in", "filled in").replace("includes diverged", "filled in diverged")
    if report.paper and report.paper.design.ablate:  # there the word means the setting that is changed
        prose = re.sub("baseline", "", prose, flags=re.IGNORECASE)
    general = {term: about for term, about in TERMS.items() if re.search(rf"\b{term}s?\b", prose, re.IGNORECASE)}
    mentioned_keys = re.findall(r"(\w+)=", sentences)
    keys = {f"{key}=": own[key] for key in (*report.runs.factors, *mentioned_keys) if key in own}
    causes = {*report.surveyed.table.get("diagnosis", ()), *(cause for cause, _ in report.diagnoses.values())}
    diagnoses = {cause: own[cause] for cause in causes if cause in own}
    return dict(sorted((general | keys | diagnoses).items(), key=lambda entry: entry[0].lower()))
