"""Every number and name in the findings of random sweeps, worked out again from trials.csv."""

import math
import re
from collections import Counter
from random import Random

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from experiments import run_sweep
from tests.findings.brevity import assert_brief

NUMBER = r"-?\d[\d,]*(?:\.\d+)?(?:e[-+]\d+)?"
NAME = r"rate=\d+(?: kind=[a-z]+)?"
AND = "(?:, | and | or )"
PARTS = {
    "N": f"({NUMBER})",
    "NAME": f"({NAME})",
    "NAMES": rf"({NAME}(?:{AND}(?:{NAME}|\d+ more))*|[Rr]ows? \d+(?:(?:{AND}| to )\d+(?: more)?)*)",
    "MEAN": rf"({NUMBER}(?: \((?:all|some) diverged\))?)",
    "VALUE": r"((?:rate|kind)=\w+)",
    "VALUES": rf"(\w+=\w+(?:{AND}(?:\w+=\w+|\d+ more))*)",
    "GAP": rf"({NUMBER})(?: \(({NUMBER}) to ({NUMBER})\))?",
    "LOST": r"(?:(\d+) diverged)?(?: and )?(?:(\d+) crashed)?",
}
CHECKS = []


def train(case, rate, seed, kind="x"):
    """Configurations that tie, are idle, are noisy, collapse, diverge or crash, as `case` decides."""
    idle = kind == "y" and case % 3 == 0
    world = Random(f"{case} {kind} {0 if idle else rate}")
    level, spread = world.choice([0.3, 0.6, 0.8, 0.803, 0.9, 0.9]), [0.001, 0.02, 0, 0.002][case % 4]
    fault, chance = world.choice(["nan", "crash", "both", "collapse", "", "", ""]), world.choice([0.2, 0.4, 0.8, 1])
    luck = Random(f"{world.random()} {seed}")
    if fault and luck.random() < chance:
        if fault == "collapse":
            level /= 5
        elif fault == "nan" or (fault == "both" and seed % 2):
            level = math.nan
        else:
            raise luck.choice([ValueError(f"bad seed {seed}"), RuntimeError("out of memory")])
    score = level + luck.gauss(0, spread)
    return {"val_acc": score, "test_acc": score / 2 + luck.gauss(0, spread), "val_loss": 1.5 - score}


class Truth:
    """What trials.csv says, by each configuration's name."""

    def __init__(self, sweep, keys, metric):
        self.sweep, self.keys, self.metric, self.sign = sweep, keys, metric, -1 if "loss" in metric else 1
        trials = pd.read_csv(sweep.folder / "trials.csv", dtype=dict.fromkeys(keys, str))
        trials["name"] = [" ".join(f"{key}={row[key]}" for key in keys) for row in trials.to_dict("records")]
        ok, diverged = trials["status"] == "ok", trials["status"] == "diverged"
        self.worst = {}
        for column in {metric, "test_acc"} & set(trials):
            self.worst[column] = self.sign * (self.sign * trials[column][ok]).min()
            trials.loc[diverged, column] = self.worst[column]
        self.trials, self.scored = trials, trials[ok | diverged]
        self.of = dict(list(trials.groupby("name")))
        self.margin = float(f"{0.005 * abs(self.sign * (self.sign * trials[metric]).max()):.1g}")
        self.ranking = sorted(self.scored["name"].unique(), key=self.standing)
        self.winner = self.ranking[0] if ok.any() else None

    def count(self, name, status):
        return (self.of[name]["status"] == status).sum()

    def mean(self, name):
        return self.of[name][self.metric].mean()

    def tier(self, name):
        n_ok = self.count(name, "ok")
        return (n_ok == 0) + int(2 * n_ok < len(self.of[name]))

    def standing(self, name):
        return self.tier(name), -self.sign * round(self.mean(name), 11), -self.count(name, "ok")

    def best_with(self, key, value):
        return next(name for name in self.ranking if f"{key}={value}" in name.split())

    def named(self, *settings):
        (name,) = [name for name in self.of if set(settings) == set(name.split())]
        return name

    def lead(self, name):
        return self.sign * (self.mean(self.winner) - self.mean(name))

    def outcomes(self, name):
        own = self.of[name].query("status != 'failed'").set_index("seed")
        return own[self.metric].mask(own["status"] == "diverged", np.inf)

    def same_scores(self, a, b):
        both = pd.concat([self.outcomes(a), self.outcomes(b)], axis=1).dropna()
        return (both.iloc[:, 0] == both.iloc[:, 1]).all()

    def assert_mean(self, text, name):
        assert_shown(text.split()[0], self.mean(name))
        assert ("diverged" in text) == (self.count(name, "diverged") > 0)
        assert ("all diverged" in text) == (self.count(name, "ok") == 0)

    def names_in(self, text):
        """The configurations that a list of names or of rows stands for."""
        if "=" in text:
            return items(text)
        rows = [int(row) for row in items(text.partition(" ")[2].replace(" to ", ", "))]
        summary = self.sweep.summary.iloc[
            [row - 1 for row in (range(rows[0], rows[1] + 1) if " to " in text else rows)]
        ]
        return [" ".join(f"{key}={row[key]}" for key in self.keys) for row in summary.to_dict("records")]

    def best_of(self, values):
        return [self.best_with(*value.split("=")) for value in items(values)]

    def assert_gap(self, name, gap, low, high, is_clear):
        assert_rounded(gap, self.lead(name))
        if low:
            assert float(low) <= float(gap) <= float(high)
            assert (float(low) > 0) == is_clear


def assert_shown(text, value, digits=4):
    assert float(text.replace(",", "")) == pytest.approx(value, rel=0.51 * 10 ** (1 - digits), abs=1e-9)


def assert_rounded(text, value):
    assert float(text) == pytest.approx(value, abs=0.51 * 10 ** -len(text.partition(".")[2]))


def items(text):
    return [item for item in re.split(", | and | or ", text) if not item.endswith(" more")]


def checks(pattern):
    """Register a check of the words that match `pattern`, in which <N> and the like stand for `PARTS`."""
    regex = re.compile(re.sub(r"<([A-Z]+)>", lambda part: PARTS[part[1]], pattern))
    return lambda check: CHECKS.append((regex, check))


@checks(r"^(?:Best(?: so far)?: )?<NAME>(?:, with| has)")
def winner(truth, name):
    assert name == truth.winner


@checks(r"<NAMES> tie\.")
def tie(truth, names):
    assert truth.names_in(names)[0] == truth.winner
    assert {truth.standing(name)[:2] for name in truth.names_in(names)} == {truth.standing(truth.winner)[:2]}


@checks(r"((?:val|test)_\w+) <N>(?: \(95% interval <N> to <N>\))?")
def winners_score(truth, column, mean, low, high):
    scores = truth.of[truth.winner][column].dropna()
    assert_rounded(mean, scores.mean())
    if low:
        half_width = stats.t.ppf(0.975, len(scores) - 1) * scores.sem()
        assert_rounded(low, scores.mean() - half_width)
        assert_rounded(high, scores.mean() + half_width)


@checks(r"expect it to average <N>(?: \(95% interval <N> to <N>\))?")
def expected_score(truth, *figures):
    row = truth.sweep.summary.iloc[0]
    for figure, column in zip(figures, ["expected", "expected_low", "expected_high"], strict=True):
        if figure:
            assert_rounded(figure, row[column])
    assert truth.sign * row["expected"] <= truth.sign * truth.mean(truth.winner) + 1e-9
    assert row["expected_low"] - 1e-9 <= truth.mean(truth.winner) <= row["expected_high"] + 1e-9


@checks(r"the mean of <N> runs|With only <N> seeds")
def winners_runs(truth, *either):
    assert int(either[0] or either[1]) == truth.of[truth.winner][truth.metric].count()


@checks(r"lead over <NAMES> could be chance|<NAMES> (?:is|are) as good as the winner, to within <N>")
def rivals(truth, unclear, equivalent, margin):
    for name in truth.names_in(unclear or equivalent):
        assert truth.tier(name) == truth.tier(truth.winner)
        assert 0 < truth.lead(name) <= (float(margin) if margin else np.inf)


@checks(r"beats the runner-up(?: in \w+)?, by <GAP>")
def clear_lead(truth, *gap):
    truth.assert_gap(truth.ranking[1], *gap, is_clear=True)


@checks(r"That lead (?:is|(may be)) below <N>")
def small_lead(truth, may_be, margin):
    assert_shown(margin, truth.margin)
    assert 0 < truth.lead(truth.ranking[1]) < truth.margin
    if len(truth.keys) == 1 and not may_be:
        rows = truth.sweep.comparisons.query("a_at in @truth.ranking[:2] and b_at in @truth.ranking[:2]")
        assert rows[["low", "high"]].abs().max(axis=None) <= truth.margin


@checks(r"(?:Scores|lie) within <N>")
def margin(truth, margin):
    assert_shown(margin, truth.margin)


@checks(r"Every other configuration diverged( or crashed)?|In every other configuration, (most) trials")
def the_others(truth, or_crashed, most):
    for name in set(truth.of) - {truth.winner}:
        assert truth.tier(name) >= (1 if most else 2)
        assert most or or_crashed or not truth.count(name, "failed")


@checks(r"Of the <N> trials of <NAMES>, <LOST>\.(?: That ranks it below the winner\. Its other trials average <N>)?")
def losses(truth, n, name, diverged, crashed, measured):
    (name,) = truth.names_in(name)
    assert int(n) == len(truth.of[name])
    assert (int(diverged or 0), int(crashed or 0)) == (truth.count(name, "diverged"), truth.count(name, "failed"))
    if measured:
        assert_shown(measured, truth.of[name].query("status == 'ok'")[truth.metric].mean())
        assert truth.tier(name) > truth.tier(truth.winner)


@checks(r"^<N> of <N> trials? (crashed|diverged)\..*?That affects (.*?)\.")
def lost_trials(truth, n, n_all, fate, where):
    lost = truth.trials[truth.trials["status"] == fate.replace("crashed", "failed")]
    assert (int(n), int(n_all)) == (len(lost), len(truth.trials))
    named = re.findall(rf"({NAME}) \((\d+) of (\d+)\)", where)
    for name, n_lost, n_tried in named:
        assert (int(n_lost), int(n_tried)) == ((lost["name"] == name).sum(), len(truth.of[name]))
    assert len(named) + sum(map(int, re.findall(r"(\d+) more", where))) == lost["name"].nunique()


@checks(r"(?:The error was |Every trial failed: |(?=\d+ failed with))(.*?)\.(?: The same command|$)")
def errors(truth, text):
    text = text.replace(" failed with", " with").replace(". ", "; ")
    evidence = truth.trials.query("status == 'failed'")["evidence"]
    if evidence.nunique() == 1:
        assert text == evidence.iloc[0]
        return
    said = [re.fullmatch(r"(\d+) with (?:\w+, such as )?((\w+): .*)", part).groups() for part in text.split("; ")]
    assert {kind: int(n) for n, _, kind in said} == Counter(evidence.str.partition(":")[0])
    assert {quoted for _, quoted, _ in said} <= set(evidence)


@checks(r"each counts as <N>")
def stand_in(truth, score):
    assert_shown(score, truth.worst[truth.metric])


@checks(r"Diverged runs count against <NAMES>")
def filled_in_rivals(truth, names):
    assert all(truth.count(name, "diverged") for name in items(names))


@checks(r"<NAMES> (?:ran|finished) only once")
def once(truth, names):
    assert {truth.of[name][truth.metric].count() for name in items(names)} == {1}


@checks(r"(?:^|(?<=\. ))<VALUE> (?=beats|is equivalent|is not clearly|gives exactly|ranks above)")
def best_value(truth, value):
    assert truth.best_of(value) == [truth.winner]


@checks(r"beats <VALUES>(?: by <GAP>|[^.]*\. It leads the closest, <VALUE>, by <GAP>)")
def beaten(truth, values, *figures):
    names = truth.best_of(values)
    assert truth.lead(names[0]) == pytest.approx(min(map(truth.lead, names)))
    assert figures[3] in (None, items(values)[0])
    truth.assert_gap(names[0], *(figures[4:] if figures[3] else figures[:3]), is_clear=True)


@checks(r"is not clearly better than <VALUES>[^.]*\. (?:It leads <VALUE> by <GAP>|So far they are level)")
def unclear(truth, values, nearest, *gap):
    names = truth.best_of(values)
    assert min(map(truth.lead, names)) >= -1e-9
    if nearest:
        truth.assert_gap(*truth.best_of(nearest), *gap, is_clear=False)
    else:
        assert truth.lead(names[0]) == pytest.approx(0)


@checks(r"(?:About <N>|A few more) seeds(?: of each)? may settle (?:this|\d+ of these \d+)")
def seeds_needed(truth, n):
    assert n is None or int(n) > len(truth.of[truth.winner])


@checks(r"is equivalent to <VALUES>, to within <N>")
def equivalent(truth, values, margin):
    assert_shown(margin, truth.margin)
    assert max(map(truth.lead, truth.best_of(values))) <= truth.margin


@checks(r"(?:beats|ranks above) <VALUES>, where (every trial diverged|most trials)")
def without_scores(truth, values, fate):
    own = truth.trials[[bool(set(name.split()) & set(items(values))) for name in truth.trials["name"]]]["status"]
    assert (own == "diverged").all() if fate == "every trial diverged" else (own == "ok").mean() < 0.5


@checks(r"<VALUE> gives exactly the same scores as <VALUES>( when \w+=\w+|, each with)?")
def same_scores(truth, best, values, scope):
    key = best.partition("=")[0]
    for value in items(values):
        assert truth.same_scores(truth.winner, *truth.best_of(value))
        for name in truth.of if not scope else ():
            assert truth.same_scores(*(re.sub(rf"{key}=\w+", one, name) for one in (best, value)))


@checks(r"With <VALUE>, <VALUE> scores <MEAN> and <VALUE> scores <MEAN>")
def two_means(truth, given, first, first_mean, second, second_mean):
    assert not truth.same_scores(truth.named(given, first), truth.named(given, second))
    truth.assert_mean(first_mean, truth.named(given, first))
    truth.assert_mean(second_mean, truth.named(given, second))


@checks(r"The best (\w+) depends on \w+: (\w+) for <VALUE>, but (\w+) for <VALUE>")
def flip(truth, key, *halves):
    for value, given in (halves[:2], halves[2:]):
        assert truth.best_of(given) == [truth.named(given, f"{key}={value}")]


@checks(
    r"^\w+ explains (?:under )?\d+% of the variance.*(?:explains?|share,|\() ?(?:under )?\d+%(?=\)|, is|\. [^M]|\.$)"
)
def shares(truth):
    (text,) = [text.partition("Most of")[0] for text in truth.sweep.findings if "of the variance in the" in text]
    found = re.findall(r"(rate|kind|keys|share)(?: explains?|,)? \(?(\d+)%", text.replace("under 1%", "0%"))
    assert sum(int(share) for _, share in found) == pytest.approx(100, abs=2)
    scored = truth.scored
    for key, share in found:
        if key in truth.keys and len(scored) == len(truth.trials):
            explained = scored.groupby(key)[truth.metric].transform("mean").var() / scored[truth.metric].var()
            assert int(share) == pytest.approx(100 * explained, abs=0.51)


@checks(r"(rate|kind) had no clear effect")
def idle(truth, key):
    assert truth.sweep.importance.set_index("term")["share"][key] == 0
    assert not truth.sweep.comparisons.query("factor == @key and a_at == @truth.winner")["verdict"].eq("better").any()


@checks(r"arises because (.*?) does so badly\. Without it.*?\.")
def outlier(truth, name):
    own = [one for one in truth.ranking if set(name.split()) <= set(one.split())]
    assert max(map(truth.lead, own)) == pytest.approx(max(map(truth.lead, truth.ranking)))


@checks(r"by <N> with (\w+=\w+)")
def effect(truth, gap, given):
    assert_shown(gap, np.ptp([truth.mean(name) for name in truth.ranking if given in name.split()]), 3)


@checks(
    r"^(.*) collapsed on some seeds\. (?:It|The best, <NAME>,) averages <N> on <N> seeds?, and <N> on the other <N>"
)
def collapse(truth, subject, best, low, n_low, high, n_high):
    scores = truth.of[best or subject].query("status == 'ok'")[truth.metric]
    scores = scores.sort_values(ascending=truth.sign > 0)
    assert int(n_low) + int(n_high) == len(scores) >= int(n_low) + 2
    assert_shown(low, scores[: int(n_low)].mean())
    assert_shown(high, scores[int(n_low) :].mean())


@checks(r"rate=(\d+) is the (highest|lowest)")
def edge(truth, value, side):
    assert f"rate={value}" in truth.winner.split()
    assert value == (max if side == "highest" else min)(truth.trials["rate"])


@pytest.mark.parametrize("case", range(20))
def test_every_number_and_name_in_the_findings_is_that_of_the_trials(case, tmp_path):
    draw = Random(case)
    grid = {"rate": [1, 2, 4, 8][: draw.randint(2, 4)]}
    if draw.random() < 0.6:
        grid["kind"] = ["x", "y", "z"][: draw.randint(2, 3)]
    metric = draw.choice(["val_acc", "val_acc", "val_loss"])
    keys = {"metric": metric, "minimize": metric == "val_loss", "seeds": draw.choice([1, 2, 3, 5, 8]), "case": case}
    sweep = run_sweep(grid, objective=train, results=tmp_path, n_jobs=1, report=False, **keys)
    truth = Truth(sweep, list(grid), metric)

    for finding in sweep.findings:
        text = unchecked = finding.partition(" run_sweep(")[0]
        for regex, check in CHECKS:
            for found in regex.finditer(text):
                check(truth, *found.groups())
                unchecked = unchecked[: found.start()] + " " * len(found[0]) + unchecked[found.end() :]
        assert not re.search(r"\d|\w=\w", unchecked), text

    if sweep._finished.report:
        assert_brief(sweep._finished.report)
    said = " ".join(sweep.findings)
    statuses = set(truth.trials["status"])
    if statuses != {"failed"}:
        assert ("trials crashed" in said) == ("failed" in statuses)
        assert ("trials diverged." in said) == ("diverged" in statuses)
        assert len(sweep.summary) == len(truth.of)
    if truth.winner and truth.count(truth.winner, "ok") < len(truth.of[truth.winner]):
        assert f"trials of {truth.winner}, " in sweep.findings[0]
