"""The answers to the questions of the studies in conf/study, computed from their trials."""

import re
from collections.abc import Callable, Iterable

import numpy as np

from experiments.analysis.key_effects import total_shares, tuned_costs
from experiments.analysis.runs import Runs
from experiments.analysis.variance_shares import variance_shares
from experiments.core.formatting import counted, listed
from experiments.findings.gap_formatting import format_gap
from mlpcore.arrays import Array

FAILS = 0.1  # a value has failed outright if its best accuracy trails the winner's by this much
RELATIONS = {
    "better": "beats",
    "worse": "is worse than",
    "equivalent": "is equivalent to",
    "unclear": "is not clearly different from",
}

Selection = dict[str, str]  # such as {"act": "relu"}: the configurations that have those settings


class StudyResults:
    """Looks up the scores of a study. A selection is scored by the best of its configurations."""

    def __init__(self, runs: Runs) -> None:
        self.runs = runs

    def values(self, key: str) -> list[str]:
        """The key's swept values, in the order of the factor's levels."""
        return list(self.runs.groups[key])

    def ranked(self, key: str) -> list[str]:
        """The key's swept values, best first."""
        return sorted(self.values(key), key=lambda value: -self.mean({key: value}))

    def group(self, where: Selection) -> Array:
        """The numbers of the selected configurations, best first."""
        ranked = self.runs.configurations.iloc[self.runs.ranking]
        return np.asarray(self.runs.ranking[(ranked[list(where)] == list(where.values())).all(axis=1)])

    def mean(self, where: Selection, column: str = "") -> float:
        """The mean of a column, by default the metric, over the runs of the best selected configuration."""
        table = self.runs.table[self.runs.ids == self.group(where)[0]]
        return float(table[column or self.runs.metric.name].mean())

    def score(self, where: Selection, column: str = "") -> str:
        return self.runs.metric.format(self.mean(where, column))

    def verdict(self, a: Selection, b: Selection) -> str:
        return self.runs.comparator.verdict(self.group(a), self.group(b))

    def against(self, a: Selection, b: Selection) -> str:
        return f"{self.score(a)} against {self.score(b)}"

    def beaten(self, key: str) -> list[str]:
        """The key's values that are clearly worse than its best value, in the order of the factor's levels."""
        best = self.ranked(key)[0]
        return [value for value in self.values(key) if self.verdict({key: best}, {key: value}) == "better"]

    def spread(self, selections: Iterable[Selection]) -> float:
        """The gap between the best and the worst of the selections."""
        return float(np.ptp([self.mean(where) for where in selections]))


def answer(question: str | None, runs: Runs) -> str:
    """The answer in words. It is empty if no study asks this, or if overrides removed trials that the answer needs."""
    if question not in ANSWERS or runs.finalists or runs.counts.max() < 2 or not runs.metric.name.endswith("_acc"):
        return ""
    function, keys = ANSWERS[question]
    complete = len(runs.means) == np.prod([runs.table[key].nunique() for key in runs.varied])
    present = all(key in runs.varied and set(values) <= set(runs.table[key]) for key, values in keys.items())
    return function(StudyResults(runs)) if complete and present else ""


def _learning_rate(study: StudyResults) -> str:
    rates = study.values("lr")
    best = study.ranked("lr")[0]
    beaten = study.beaten("lr")
    text = f"The best learning rate is {best} ({study.score({'lr': best})})."
    position = rates.index(best)
    for way, side in (("Lower", rates[:position][::-1]), ("Higher", rates[position + 1 :])):
        if hurt := [rate for rate in side if rate in beaten]:
            text += f" {way} rates clearly hurt from {hurt[0]} ({study.score({'lr': hurt[0]})})"
            if hurt[0] != side[-1]:
                text += f", and {side[-1]} gives {study.score({'lr': side[-1]})}"
            text += "."
        elif side:
            text += f" {way} rates, as far as {side[-1]}, do not clearly hurt."
    return text


def _hidden_nodes(study: StudyResults) -> str:
    widths = study.values("hidden")
    best = study.ranked("hidden")[0]
    beaten = study.beaten("hidden")
    text = f"{best} hidden nodes do best ({study.score({'hidden': best})})"
    if tied := [width for width in widths if width != best and width not in beaten]:
        text += f", though not clearly better than {listed(tied, word='or')}"
    narrow, wide = {"hidden": widths[0]}, {"hidden": widths[-1]}
    narrow_gap = format_gap(study.runs, study.mean(narrow, "train_acc") - study.mean(narrow))
    wide_gap = format_gap(study.runs, study.mean(wide, "train_acc") - study.mean(wide))
    fits_better = study.mean(wide, "train_acc") > study.mean({"hidden": best}, "train_acc")
    text += ". More nodes do overfit" if widths[-1] in beaten and fits_better else ". More nodes do not overfit here"
    text += f". Training accuracy exceeds held-out accuracy by {narrow_gap} with {widths[0]} nodes,"
    text += f" and by {wide_gap} with {widths[-1]}."
    worst = study.runs.configurations.loc[study.group(wide)[-1]].to_dict()
    if study.mean(worst, "train_acc") < study.mean(wide) - FAILS:
        text += f" {study.runs.names[study.group(wide)[-1]]} fails on its training rows too"
        text += f" ({study.score(worst, 'train_acc')}), which is not overfitting."
    return text


def _init_scheme(study: StudyResults) -> str:
    schemes, scales = study.ranked("init"), study.values("init_scale")
    working = [init for init in schemes if study.mean({"init": init}) > study.mean({"init": schemes[0]}) - FAILS]
    by_scheme = study.spread({"init": init} for init in working)
    by_scale = [study.spread({"init": init, "init_scale": scale} for scale in scales) for init in working]
    if study.beaten("init_scale") and min(by_scale) > by_scheme:
        text = "The scale matters more."
    elif set(study.beaten("init")) & set(working) and by_scheme > max(by_scale):
        text = "The scheme matters more."
    else:
        text = "Neither the scheme nor the scale clearly matters more."
    if working[1:]:
        gap = format_gap(study.runs, by_scheme)
        text += f" Each at its best scale, {listed(working)} lie within {gap} of one another."
    costs = listed(f"{init} by {format_gap(study.runs, cost)}" for init, cost in zip(working, by_scale, strict=True))
    text += f" Changing the scale moves the score of {costs}."
    if failing := [f"{init} ({study.score({'init': init})} at best)" for init in schemes if init not in working]:
        text += f" No scale works for {listed(failing, word='or')}."
    return text


def _activation(study: StudyResults) -> str:
    best, *others = study.ranked("act")
    scores = {act: f"{act} ({study.score({'act': act})})" for act in (best, *others)}
    beaten = study.beaten("act")
    if len(beaten) == len(others):
        return f"{scores[best]} is best, and clearly beats {listed(scores[act] for act in others)}."
    text = f"{scores[best]} leads, but is not clearly better than"
    text += f" {listed((scores[act] for act in others if act not in beaten), word='or')}."
    return text + (f" It beats {listed(scores[act] for act in others if act in beaten)}." if beaten else "")


def _all_four(study: StudyResults) -> str:
    runs = study.runs
    overall, tuned = total_shares(runs, variance_shares(runs)), tuned_costs(runs)
    top_overall = max(overall, key=overall.__getitem__)
    by_cost = sorted(tuned, key=tuned.__getitem__, reverse=True)
    return (
        f"A bad {top_overall} does the most harm. "
        f"Alone or with other keys, it explains {overall[top_overall]:.0%} of the variance in the scores. "
        f"Once the rest is tuned, {by_cost[0]} matters most: "
        f"its best value beats its worst by {format_gap(runs, tuned[by_cost[0]])}."
    )


def _dying_relu(study: StudyResults) -> str:
    table = study.runs.table
    dead = table["diagnosis"] == "dead_units"
    leaky = table["act"] == "leaky_relu"
    relu = table["act"] == "relu"
    on_outputs = table["out_act"] == "auto"

    def died(rows: Array) -> str:
        starts = {init: rows & (table["init"] == init) for init in study.values("init")}
        return listed(f"{(dead & own).sum()} of {own.sum()} trials from init={init}" for init, own in starts.items())

    worst, best = study.ranked("init")[-1], study.ranked("init")[0]
    is_drawn = "monitor" in table and (table["monitor"] == "true").any()
    return (
        f"When the outputs are ReLUs too, units die in {died(relu & on_outputs)}. "
        f"With ReLU in the hidden layer alone, they die in {died(relu & ~on_outputs)}. "
        f"With leaky ReLU they die in {(dead & leaky).sum()} of {leaky.sum()} trials. "
        f"From init={worst} ReLU reaches {study.score({'act': 'relu', 'init': worst})} at best. "
        f"Leaky ReLU makes that {study.score({'act': 'leaky_relu', 'init': worst})}, "
        f"and init={best} makes it {study.score({'act': 'relu', 'init': best})}."
        f"{'' if is_drawn else ' To draw the dead units during training, add monitor=true.'}"
    )


def _output_encoding(study: StudyResults) -> str:
    onehot, scalar = {"target": "onehot"}, {"target": "scalar"}
    text = f"An output for each class {RELATIONS[study.verdict(onehot, scalar)]} a single output:"
    text += f" {study.against(onehot, scalar)}, each tuned."
    rest = study.runs.configurations.drop(columns="target").drop_duplicates().to_dict("records")
    exceptions = [where for where in rest if where and study.verdict(onehot | where, scalar | where) == "worse"]
    if exceptions:
        where = exceptions[0]
        setting = " ".join(f"{key}={value}" for key, value in where.items())
        text += f" With {setting} it is the other way round ({study.against(onehot | where, scalar | where)})."
    return text


def _schedule(study: StudyResults) -> str:
    constant = {"schedule": "constant"}
    falling = {"schedule": next(name for name in study.ranked("schedule") if name != "constant")}
    text = (
        f"The best falling rate, {falling['schedule']}, {RELATIONS[study.verdict(falling, constant)]} a constant one:"
    )
    text += f" {study.against(falling, constant)}, each with its best lr."
    verdicts = {rate: study.verdict(falling | {"lr": rate}, constant | {"lr": rate}) for rate in study.values("lr")}
    won, lost = ([rate for rate in verdicts if verdicts[rate] == verdict] for verdict in ("better", "worse"))
    cases = [f"{verb} at lr {listed(rates)}" for verb, rates in (("wins", won), ("loses", lost)) if rates]
    return text + (f" With the same starting lr, it {', but '.join(cases)}." if cases else "")


def _tanh_slope(study: StudyResults) -> str:
    verbs = {
        "better": "helps",
        "worse": "hurts",
        "equivalent": "changes nothing",
        "unclear": "makes no clear difference",
    }
    cases = []
    for init in study.values("init"):
        wrong, right = ({"tanh_grad": slope, "init": init} for slope in ("twice", "exact"))
        verb = verbs[study.verdict(wrong, right)]
        cases.append(f"With init={init}, the wrong slope {verb}: {study.against(wrong, right)}.")
    return " ".join(cases)


def _depth(study: StudyResults) -> str:
    table, shapes = study.runs.table, study.values("hidden")
    sentences = []
    for act in study.values("act"):
        cases = {shape: {"act": act, "hidden": shape} for shape in shapes}
        best, deepest = max(shapes, key=lambda shape: study.mean(cases[shape])), shapes[-1]
        text = f"With {act}, the best depth is {_layers(best)} ({study.score(cases[best])})"
        if best != deepest:
            is_worse = study.verdict(cases[best], cases[deepest]) == "better"
            text += f", and {_layers(deepest)} is {'worse' if is_worse else 'not clearly worse'}"
            text += f" ({study.score(cases[deepest])})"
        own = table[table["act"] == act]
        vanished = (own["diagnosis"] == "vanishing_gradients").groupby(own["hidden"], observed=True).mean() >= 0.5
        if vanished.any():
            sentences += [f"{text}.", f"Its gradients vanish at {listed(map(_layers, vanished.index[vanished]))}."]
        else:
            sentences += [f"{text}.", f"No {act} network fails from vanishing gradients."]
    return " ".join(sentences)


def _layers(hidden: str) -> str:
    return counted(len(re.findall(r"\d+", hidden)), "hidden layer")


def _overfitting(study: StudyResults) -> str:
    sizes = study.values("train_rows")
    plain = {size: {"train_rows": size, "dropout": "0"} for size in sizes}
    sentences = []
    for size in (sizes[0], sizes[-1]):
        gap = format_gap(study.runs, abs(study.mean(plain[size], "train_acc") - study.mean(plain[size])))
        sentences.append(
            f"Trained on {'all' if size == 'null' else size} rows, the network gets "
            f"{study.score(plain[size], 'train_acc')} of them right and {study.score(plain[size])} of unseen ones. "
            f"That is a gap of {gap}."
        )
    rate = next(rate for rate in study.ranked("dropout") if rate != "0")
    verdicts = {size: study.verdict(where | {"dropout": rate}, where) for size, where in plain.items()}
    effects = {"helps": ("better",), "hurts": ("worse",), "makes no clear difference": ("equivalent", "unclear")}
    sizes_where = {effect: [size for size in sizes if verdicts[size] in names] for effect, names in effects.items()}
    cases = [
        f"A dropout of {rate} {effect} with {listed(found)} rows." for effect, found in sizes_where.items() if found
    ]
    return " ".join([*sentences, *cases])


# Each question, with the function that answers it, and the keys that must be swept with any values that they must take.
ANSWERS: dict[str | None, tuple[Callable[[StudyResults], str], dict[str, tuple[str, ...]]]] = {
    "How high or low can the learning rate go before it hurts?": (_learning_rate, {"lr": ()}),
    "How many hidden nodes are best, and do more overfit?": (_hidden_nodes, {"hidden": ()}),
    "Is it the scheme of the starting weights that matters, or their scale?": (
        _init_scheme,
        {"init": (), "init_scale": ()},
    ),
    "Which activation is best, once each has its own rate and output layer?": (_activation, {"act": ()}),
    "Of width, activation, starting weights and rate, which matters most?": (
        _all_four,
        dict.fromkeys(("hidden", "act", "init", "lr"), ()),
    ),
    "When does ReLU die, and does a leak or a better start save it?": (
        _dying_relu,
        {"act": ("relu", "leaky_relu"), "init": (), "out_act": ("auto",)},
    ),
    "Is an output for each class better than one output for the class number?": (_output_encoding, {"target": ()}),
    "Does a rate that falls during training beat a constant one?": (_schedule, {"schedule": ("constant",), "lr": ()}),
    "Does a deeper network learn better, and when do its gradients vanish?": (_depth, {"act": (), "hidden": ()}),
    "How much does a network overfit few rows, and do more rows or dropout help?": (
        _overfitting,
        {"train_rows": (), "dropout": ("0",)},
    ),
    "Does taking tanh's slope wrongly, as the first article's program does, hurt or help?": (
        _tanh_slope,
        {"tanh_grad": (), "init": ()},
    ),
}
