"""The answers to the questions of the studies in conf/study, computed from their trials."""

from collections.abc import Callable, Iterable

import numpy as np

from experiments.analysis.runs import Runs
from experiments.analysis.variance_shares import variance_shares
from experiments.core.formatting import listed
from experiments.findings.differences import format_gap
from mlpcore.arrays import Array

FAILS = 0.1  # accuracy by which a value at its best trails the winner, if it fails outright


class Trials:
    """A study's runs. A selection such as `act="relu"` stands for its best configuration."""

    def __init__(self, runs: Runs) -> None:
        self.runs = runs

    def values(self, key: str) -> list[str]:
        """In their own order."""
        return list(self.runs.groups[key])

    def ranked(self, key: str) -> list[str]:
        """Best first."""
        return sorted(self.values(key), key=lambda value: -self.mean({key: value}))

    def group(self, where: dict[str, str]) -> Array:
        ranked = self.runs.configurations.iloc[self.runs.ranking]
        return np.asarray(self.runs.ranking[(ranked[list(where)] == list(where.values())).all(axis=1)])

    def mean(self, where: dict[str, str], column: str = "") -> float:
        table = self.runs.table[self.runs.ids == self.group(where)[0]]
        return float(table[column or self.runs.metric.name].mean())

    def score(self, where: dict[str, str], column: str = "") -> str:
        return self.runs.metric.format(self.mean(where, column))

    def verdict(self, a: dict[str, str], b: dict[str, str]) -> str:
        return self.runs.comparator.verdict(self.group(a), self.group(b))

    def against(self, a: dict[str, str], b: dict[str, str]) -> str:
        return f"{self.score(a)} against {self.score(b)}"

    def beaten(self, key: str) -> list[str]:
        """The values that the best one is better than, in their own order."""
        best = self.ranked(key)[0]
        return [value for value in self.values(key) if self.verdict({key: best}, {key: value}) == "better"]

    def spread(self, selections: Iterable[dict[str, str]]) -> float:
        return float(np.ptp([self.mean(where) for where in selections]))


def answer(question: str | None, runs: Runs) -> str:
    """Empty if the question is not a study's, or if overrides have taken away what the answer rests on."""
    if question not in ANSWERS or runs.finalists or runs.counts.max() < 2 or not runs.metric.name.endswith("_acc"):
        return ""
    function, keys = ANSWERS[question]
    complete = len(runs.means) == np.prod([runs.table[key].nunique() for key in runs.varied])
    present = all(key in runs.varied and set(values) <= set(runs.table[key]) for key, values in keys.items())
    return function(Trials(runs)) if complete and present else ""


def _learning_rate(trials: Trials) -> str:
    rates, best, beaten = trials.values("lr"), trials.ranked("lr")[0], trials.beaten("lr")
    text = f"The best rate is {best} ({trials.score({'lr': best})})."
    at = rates.index(best)
    for way, side in (("down", rates[:at][::-1]), ("up", rates[at + 1 :])):
        if hurt := [rate for rate in side if rate in beaten]:
            text += f" Going {way}, it first clearly hurts at {hurt[0]} ({trials.score({'lr': hurt[0]})})"
            text += f", and {side[-1]} gives {trials.score({'lr': side[-1]})}." if hurt[0] != side[-1] else "."
        elif side:
            text += f" Going {way} as far as {side[-1]} does not clearly hurt."
    return text


def _hidden_nodes(trials: Trials) -> str:
    widths, best, beaten = trials.values("hidden"), trials.ranked("hidden")[0], trials.beaten("hidden")
    text = f"{best} nodes do best ({trials.score({'hidden': best})})"
    if level := [width for width in widths if width != best and width not in beaten]:
        text += f", though not clearly better than {listed(level, word='or')}"
    narrow, wide = {"hidden": widths[0]}, {"hidden": widths[-1]}
    leads = [format_gap(trials.runs, trials.mean(end, "train_acc") - trials.mean(end)) for end in (narrow, wide)]
    fits_better = trials.mean(wide, "train_acc") > trials.mean({"hidden": best}, "train_acc")
    text += ". More nodes do overfit" if widths[-1] in beaten and fits_better else ". More nodes do not overfit here"
    text += f": training accuracy leads by {leads[0]} with {widths[0]} nodes, and by {leads[1]} with {widths[-1]}."
    worst = trials.runs.configurations.loc[trials.group(wide)[-1]].to_dict()
    if trials.mean(worst, "train_acc") < trials.mean(wide) - FAILS:
        text += f" {trials.runs.names[trials.group(wide)[-1]]} fails on its training rows too"
        text += f" ({trials.score(worst, 'train_acc')}), which is not overfitting."
    return text


def _init_scheme(trials: Trials) -> str:
    schemes, scales = trials.ranked("init"), trials.values("init_scale")
    working = [init for init in schemes if trials.mean({"init": init}) > trials.mean({"init": schemes[0]}) - FAILS]
    by_scheme = trials.spread({"init": init} for init in working)
    by_scale = [trials.spread({"init": init, "init_scale": scale} for scale in scales) for init in working]
    if trials.beaten("init_scale") and min(by_scale) > by_scheme:
        text = "The scale."
    elif set(trials.beaten("init")) & set(working) and by_scheme > max(by_scale):
        text = "The scheme."
    else:
        text = "Neither clearly matters more."
    if working[1:]:
        text += f" Each at its best scale, {listed(working)} lie within {format_gap(trials.runs, by_scheme)} of one another."
    costs = listed(f"{init} by {format_gap(trials.runs, cost)}" for init, cost in zip(working, by_scale, strict=True))
    text += f" The scale moves {costs}."
    if failing := [f"{init} ({trials.score({'init': init})} at best)" for init in schemes if init not in working]:
        text += f" No scale saves {listed(failing, word='or')}."
    return text


def _activation(trials: Trials) -> str:
    best, *others = trials.ranked("act")
    scores = {act: f"{act} ({trials.score({'act': act})})" for act in (best, *others)}
    beaten = trials.beaten("act")
    if len(beaten) == len(others):
        return f"{scores[best]}, ahead of {listed(scores[act] for act in others)}."
    text = f"{scores[best]} leads, but is not clearly better than"
    text += f" {listed((scores[act] for act in others if act not in beaten), word='or')}."
    return text + (f" It beats {listed(scores[act] for act in others if act in beaten)}." if beaten else "")


def _all_four(trials: Trials) -> str:
    runs = trials.runs
    share = variance_shares(runs).shares.set_index("term")["share"]
    whole = {key: sum(part for term, part in share.items() if key in term.split(":")) for key in runs.varied}
    tuned = {key: trials.spread({key: value} for value in trials.values(key)) for key in runs.varied}
    first, last = max(whole, key=whole.__getitem__), max(tuned, key=tuned.__getitem__)
    costs = listed(
        f"{format_gap(runs, tuned[key])} for {key}" for key in sorted(tuned, key=tuned.__getitem__, reverse=True)
    )
    return (
        f"Over the whole grid {first} does: alone or with others, it is behind {whole[first]:.0%} of the variance. "
        f"Once the other keys are tuned, {last} does: a key's worst value then costs {costs}."
    )


def _dying_relu(trials: Trials) -> str:
    table = trials.runs.table
    dead, leaky = table["diagnosis"] == "dead_units", table["act"] == "leaky_relu"
    relu, on_outputs = table["act"] == "relu", table["out_act"] == "auto"

    def died(rows: Array) -> str:
        starts = {init: rows & (table["init"] == init) for init in trials.values("init")}
        return listed(f"{(dead & own).sum()} of {own.sum()} trials from init={init}" for init, own in starts.items())

    worst, best = trials.ranked("init")[-1], trials.ranked("init")[0]
    return (
        f"Where the outputs are ReLUs too, units die in {died(relu & on_outputs)}. "
        f"With ReLU in the hidden layer alone, they die in {died(relu & ~on_outputs)}. "
        f"With a leak they die in {(dead & leaky).sum()} of {leaky.sum()}. "
        f"From init={worst} ReLU reaches {trials.score({'act': 'relu', 'init': worst})} at best; "
        f"a leak makes that {trials.score({'act': 'leaky_relu', 'init': worst})}, "
        f"and init={best} makes it {trials.score({'act': 'relu', 'init': best})}."
    )


def _output_encoding(trials: Trials) -> str:
    onehot, scalar = {"target": "onehot"}, {"target": "scalar"}
    word = {"better": "Yes", "worse": "No, it is worse", "equivalent": "No, they are level", "unclear": "It is unclear"}
    text = f"{word[trials.verdict(onehot, scalar)]}: {trials.against(onehot, scalar)}, each at its best."
    rest = trials.runs.configurations.drop(columns="target").drop_duplicates().to_dict("records")
    for where in [where for where in rest if where and trials.verdict(onehot | where, scalar | where) == "worse"][:1]:
        setting = " ".join(f"{key}={value}" for key, value in where.items())
        text += f" With {setting} it is the other way round ({trials.against(onehot | where, scalar | where)})."
    return text


def _schedule(trials: Trials) -> str:
    constant, falling = (
        {"schedule": "constant"},
        {"schedule": next(s for s in trials.ranked("schedule") if s != "constant")},
    )
    word = {"better": "Yes", "worse": "No, it is worse", "equivalent": "No, they are level", "unclear": "Not clearly"}
    text = f"{word[trials.verdict(falling, constant)]}: each at its best rate, {falling['schedule']} scores"
    text += f" {trials.against(falling, constant)}."
    verdicts = {rate: trials.verdict(falling | {"lr": rate}, constant | {"lr": rate}) for rate in trials.values("lr")}
    won, lost = ([rate for rate in verdicts if verdicts[rate] == verdict] for verdict in ("better", "worse"))
    cases = [f"{verb} at {listed(rates)}" for verb, rates in (("wins", won), ("loses", lost)) if rates]
    return text + (f" From the same starting rate it {', but '.join(cases)}." if cases else "")


def _tanh_slope(trials: Trials) -> str:
    verbs = {
        "better": "helps",
        "worse": "hurts",
        "equivalent": "changes nothing",
        "unclear": "makes no clear difference",
    }
    cases = []
    for init in trials.values("init"):
        wrong, right = ({"tanh_grad": slope, "init": init} for slope in ("twice", "exact"))
        cases.append(f"{verbs[trials.verdict(wrong, right)]} from init={init} ({trials.against(wrong, right)})")
    return f"The wrong slope {listed(cases)}."


# Each question, with the keys that must be swept and the values that must be among theirs.
ANSWERS: dict[str | None, tuple[Callable[[Trials], str], dict[str, tuple[str, ...]]]] = {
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
    "Does taking tanh's slope wrongly, as the first article's program does, hurt or help?": (
        _tanh_slope,
        {"tanh_grad": (), "init": ()},
    ),
}
