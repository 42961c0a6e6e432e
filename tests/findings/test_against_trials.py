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

NUMBER = r"-?\d[\d,]*(?:\.\d+)?(?:e[-+]\d+)?"
NAME = r"rate=\d+(?: kind=[a-z]+)?"
PARTS = {
    "N": f"({NUMBER})",
    "NAME": f"({NAME})",
    "NAMES": rf"({NAME}(?:(?:, | and | or )(?:{NAME}|\d+ more))*)",
    "MEAN": rf"((?:a (?:partly )?filled-in )?{NUMBER})",
    "VALUES": r"(\w+(?:(?:, | and | or )\w+)*?)",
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
        assert_shown(text.split()[-1], self.mean(name))
        assert ("filled-in" in text) == (self.count(name, "diverged") > 0)
        assert ("a filled-in" in text) == (self.count(name, "ok") == 0)


def assert_shown(text, value, digits=4):
    assert float(text.replace(",", "")) == pytest.approx(value, rel=0.51 * 10 ** (1 - digits), abs=1e-9)


def items(text):
    return [item for item in re.split(", | and | or ", text) if not item.endswith(" more")]


def checks(pattern):
    """Register a check of the words that match `pattern`, in which <N> and the like stand for `PARTS`."""
    regex = re.compile(re.sub(r"<([A-Z]+)>", lambda part: PARTS[part[1]], pattern))
    return lambda check: CHECKS.append((regex, check))


@checks(r"^<NAME> (?:wins with|leads with|has)")
def winner(truth, name):
    assert name == truth.winner


@checks(r"^<NAMES> tie at")
def tie(truth, names):
    assert items(names)[0] == truth.winner
    assert {truth.standing(name)[:2] for name in items(names)} == {truth.standing(truth.winner)[:2]}


@checks(r"((?:val|test)_\w+) <N>(?: \(95% interval <N> to <N>\))?")
def winners_score(truth, column, mean, low, high):
    scores = truth.of[truth.winner][column].dropna()
    assert_shown(mean, scores.mean())
    if low:
        half_width = stats.t.ppf(0.975, len(scores) - 1) * scores.sem()
        assert_shown(low, scores.mean() - half_width)
        assert_shown(high, scores.mean() + half_width)


@checks(r"expect <N> from the (?:winner|first)(?: \(95% interval <N> to <N>\))?")
def expected_score(truth, *figures):
    row = truth.sweep.summary.iloc[0]
    for figure, column in zip(figures, ["expected", "expected_low", "expected_high"], strict=True):
        if figure:
            assert_shown(figure, row[column])
    assert truth.sign * row["expected"] <= truth.sign * truth.mean(truth.winner) + 1e-9
    assert row["expected_low"] - 1e-9 <= truth.mean(truth.winner) <= row["expected_high"] + 1e-9


@checks(r"over <N> runs|On <N> seeds, a winner")
def winners_runs(truth, *either):
    assert int(either[0] or either[1]) == truth.of[truth.winner][truth.metric].count()


@checks(r"(?:within <N> of|cannot be told from) <NAMES>")
def rivals(truth, margin, names):
    for name in items(names):
        assert truth.tier(name) == truth.tier(truth.winner)
        assert 0 < truth.lead(name) <= (float(margin) if margin else np.inf)


@checks(r"Its lead is real, but (may be )?less than the margin of <N>")
def small_lead(truth, may_be, margin):
    assert_shown(margin, truth.margin)
    assert 0 < truth.lead(truth.ranking[1]) < truth.margin
    if len(truth.keys) == 1 and not may_be:
        rows = truth.sweep.comparisons.query("a_at in @truth.ranking[:2] and b_at in @truth.ranking[:2]")
        assert rows[["low", "high"]].abs().max(axis=None) <= truth.margin


@checks(r"(?:a difference under|lie within) <N>")
def margin(truth, margin):
    assert_shown(margin, truth.margin)


@checks(r"Every other configuration diverged( or crashed)?|In every other configuration, (most) trials")
def the_others(truth, or_crashed, most):
    for name in set(truth.of) - {truth.winner}:
        assert truth.tier(name) >= (1 if most else 2)
        assert most or or_crashed or not truth.count(name, "failed")


@checks(
    r"Of the <N> trials of <NAME>, <LOST>, so(?: it ranks below the winner\. Where it gave a score it averages <N>)?"
)
def losses(truth, n, name, diverged, crashed, measured):
    assert int(n) == len(truth.of[name])
    assert (int(diverged or 0), int(crashed or 0)) == (truth.count(name, "diverged"), truth.count(name, "failed"))
    if measured:
        assert_shown(measured, truth.of[name].query("status == 'ok'")[truth.metric].mean())
        assert truth.tier(name) > truth.tier(truth.winner)


@checks(r"^<N> trials? (crashed|diverged) and [a-z ]+: (.*?)\.")
def lost_trials(truth, n, fate, where):
    lost = truth.trials[truth.trials["status"] == fate.replace("crashed", "failed")]
    assert int(n) == len(lost)
    named = re.findall(rf"({NAME}) \((\d+) of (\d+)\)", where)
    for name, n_lost, n_tried in named:
        assert (int(n_lost), int(n_tried)) == ((lost["name"] == name).sum(), len(truth.of[name]))
    assert len(named) + sum(map(int, re.findall(r"(\d+) more", where))) == lost["name"].nunique()


@checks(r"(?:What went wrong|Every trial failed): (.*?)\.")
def errors(truth, text):
    evidence = truth.trials.query("status == 'failed'")["evidence"]
    if evidence.nunique() == 1:
        assert text == evidence.iloc[0]
        return
    said = [re.fullmatch(r"(\d+) with (?:\w+, such as )?((\w+): .*)", part).groups() for part in text.split("; ")]
    assert {kind: int(n) for n, _, kind in said} == Counter(evidence.str.partition(":")[0])
    assert {quoted for _, quoted, _ in said} <= set(evidence)


@checks(r"filled in as <N>")
def stand_in(truth, score):
    assert_shown(score, truth.worst[truth.metric])


@checks(r"Diverged trials of <NAMES> count")
def filled_in_rivals(truth, names):
    assert all(truth.count(name, "diverged") for name in items(names))


@checks(r"<NAMES> (?:ran|finished) only once")
def once(truth, names):
    assert {truth.of[name][truth.metric].count() for name in items(names)} == {1}


@checks(r"^(rate|kind)=(\w+) ((?:is better|is equivalent|cannot be|gives the|ranks above) .*?)\.(?= [A-Zr]|$)")
def verdicts(truth, key, best, clauses):
    assert truth.best_with(key, best) == truth.winner
    for clause in clauses.split("; it "):
        if clause.startswith("gives"):
            same_scores(truth, key, best, clause)
            continue
        pattern = r"(?:is better than|is equivalent to|cannot be told from|ranks above) (.*?)(?: \((.*)\)|, where (.*))"
        values, gap, fate = re.fullmatch(pattern, clause).groups()
        names = [truth.best_with(key, value) for value in items(values)]
        leads = sorted(map(truth.lead, names))
        assert leads[0] >= -1e-9 or clause.startswith("ranks above")
        if fate:
            own = truth.trials[truth.trials[key].isin(items(values))]["status"]
            assert (own == "diverged").all() if fate == "every trial diverged" else (own == "ok").mean() < 0.5
        elif found := re.match(rf"(?:ahead )?by ({NUMBER})(?: to ({NUMBER}))?", gap):
            assert_shown(found[1], leads[0], 3)
            assert_shown(found[2] or found[1], leads[-1], 3)
            if ends := re.search(rf"interval ({NUMBER}) to ({NUMBER})", gap):
                assert float(ends[1]) <= float(found[1]) <= float(ends[2])
                assert (float(ends[1]) > 0) == clause.startswith("is better")
        elif found := re.match(rf"within ({NUMBER})", gap):
            assert_shown(found[1], truth.margin)
            assert leads[-1] <= truth.margin
        elif gap.startswith("level so far"):
            assert leads[-1] == pytest.approx(0)
        else:
            assert [gap] == [f"the same gap, as its best is also {name}" for name in names]


def same_scores(truth, key, best, clause):
    pattern = (
        r"gives the very same scores as (.*?) on every seed(?: they share)?( where \S+?|, each at its best [a-z ]+)?"
        rf"(?:, but not where (\S+) \({PARTS['MEAN']} against {PARTS['MEAN']} at (\w+)\))?"
    )
    values, scope, elsewhere, own_mean, other_mean, other = re.fullmatch(pattern, clause).groups()
    for value in items(values):
        assert truth.same_scores(truth.winner, truth.best_with(key, value))
        for name in truth.of if not scope else ():
            assert truth.same_scores(*(re.sub(rf"{key}=\w+", f"{key}={one}", name) for one in (best, value)))
    if elsewhere:
        a, b = (truth.named(elsewhere, f"{key}={value}") for value in (best, other))
        assert not truth.same_scores(a, b)
        truth.assert_mean(own_mean, a)
        truth.assert_mean(other_mean, b)


@checks(r"Shares of the variance: (.*?)\. They hold only over (.*?)\.")
def shares(truth, text, ranges):
    said = dict(re.findall(r"(rate|kind|interaction|noise) (\d+)%", text.replace("under 1%", "0%")))
    assert sum(map(int, said.values())) == pytest.approx(100, abs=2)
    scored = truth.scored
    for key, _, values in (part.partition(" ") for part in ranges.split("; ")):
        levels = sorted(scored[key].unique())
        assert re.split(" to | and |, ", values) == ([levels[0], levels[-1]] if key == "rate" else levels)
        if len(scored) == len(truth.trials):
            explained = scored.groupby(key)[truth.metric].transform("mean").var() / scored[truth.metric].var()
            assert int(said[key]) == pytest.approx(100 * explained, abs=0.51)


@checks(r"No effect of (.*?) can be told from chance")
def idle(truth, keys):
    for key in re.split(", | or ", keys):
        assert truth.sweep.importance.set_index("term")["share"][key] == 0
        assert (
            not truth.sweep.comparisons.query("factor == @key and a_at == @truth.winner")["verdict"].eq("better").any()
        )


@checks(r"They mostly reflect that (.*?) does so badly\. Without it .*?\.")
def outlier(truth, name):
    own = [one for one in truth.ranking if set(name.split()) <= set(one.split())]
    assert max(map(truth.lead, own)) == pytest.approx(max(map(truth.lead, truth.ranking)))


@checks(r"(\w+) for (\w+=\w+) \(<MEAN> against <MEAN> at (\w+)\)")
def flip(truth, ahead, given, won, lost, behind):
    (key,) = set(truth.keys) - {given.partition("=")[0]}
    truth.assert_mean(won, truth.named(given, f"{key}={ahead}"))
    truth.assert_mean(lost, truth.named(given, f"{key}={behind}"))


@checks(r"by <N> for (\w+=\w+)")
def effect(truth, gap, given):
    assert_shown(gap, np.ptp([truth.mean(name) for name in truth.ranking if given in name.split()]), 3)


@checks(
    r"^(.*) collapses on some seeds(?:: it|\. The best, <NAME>,) averages <N> on <N> of \w+ <N>[a-z ]*, against <N>"
)
def collapse(truth, subject, best, low, n_low, n, high):
    scores = truth.of[best or subject].query("status == 'ok'")[truth.metric]
    scores = scores.sort_values(ascending=truth.sign > 0)
    assert int(n) == len(scores) >= int(n_low) + 2
    assert_shown(low, scores[: int(n_low)].mean())
    assert_shown(high, scores[int(n_low) :].mean())


@checks(r"rate=(\d+) is at the (top|bottom)")
def edge(truth, value, side):
    assert f"rate={value}" in truth.winner.split()
    assert value == (max if side == "top" else min)(truth.trials["rate"])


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

    said = " ".join(sweep.findings)
    statuses = set(truth.trials["status"])
    if statuses != {"failed"}:
        assert ("crashed and could not" in said) == ("failed" in statuses)
        assert ("diverged and gave no score" in said) == ("diverged" in statuses)
        assert len(sweep.summary) == len(truth.of)
    if truth.winner and truth.count(truth.winner, "ok") < len(truth.of[truth.winner]):
        assert f"trials of {truth.winner}, " in sweep.findings[0]
