"""The short answer: what it keeps, what it leaves out, and its limits on varied sweeps and stored tables."""

import shlex
from functools import partial
from random import Random

import pandas as pd
import pytest

from experiments import run_sweep
from experiments.analysis.problems import Design
from experiments.core.metric import Metric
from experiments.findings.finding import Finding, Priority
from experiments.findings.import_notes import read_designed_runs
from experiments.findings.intervals import score_text
from experiments.findings.short_answer import short_answer
from experiments.hydra.composition import new_loader
from experiments.hydra.planning import plan_sweep
from experiments.hydra.run_sweep_arguments import as_overrides
from experiments.reporting.ranking_table import ranking
from experiments.sweeping.build_report import report_on_folder, report_on_table
from experiments.sweeping.from_terminal import run_and_print
from tests.findings.brevity import assert_brief, printed_answer
from tests.helpers import ROOT

FIXTURES = ROOT / "tests/fixtures"
EXPORTS = ("optuna", "mlflow", "ray", "grid_search", "halving_search", "runs-mixed-types")
SIX_KEYS = {key: [1, 2] for key in "abcdef"}
PROBLEMS = {"env": ["x", "y", "z"], "a": [1, 2, 3, 4], "b": [1, 2]}
SWEEPS = {
    "many keys": (SIX_KEYS, {}),
    "ablation": ({key: [1, 2, 3] for key in "abcdef"}, {"ablate": True}),
    "ablation across": (SIX_KEYS | {"env": ["x", "y"]}, {"ablate": True, "across": "env"}),
    "methods": (PROBLEMS, {"compare": "a", "across": "env"}),
    "shared": (PROBLEMS, {"across": "env"}),
    "front": (
        {"a": [1, 2, 3], "b": [1, 2]},
        {"metric": ["loss", "ms"], "minimize": [True, True], "require": {"ms": {"min": 2}}},
    ),
    "search": ({"a": "interval(0,3)", "b": [1, 2], "env": ["x", "y"]}, {"search": "random", "budget": 12}),
}


def train(seed, a=1, b=1, c=1, d=1, e=1, f=1, env="x", findings=0):
    noise = Random(f"{seed}{a}{b}{c}{d}{e}{f}{env}").gauss(0, 0.01)
    return {"loss": a + (b - 1.5) * (a - 1.5) - c / 10 + d / 100 + ord(env) % 10 + findings + noise, "ms": a * b}


@pytest.fixture
def swept(tmp_path):
    return partial(run_sweep, objective=train, metric="loss", results=tmp_path, n_jobs=1, report=False, seeds=2)


@pytest.mark.parametrize("name", SWEEPS)
def test_a_sweep_is_told_briefly(swept, name):
    grid, keys = SWEEPS[name]
    assert_brief(swept(grid, **keys)._finished.report)


@pytest.mark.parametrize("name", EXPORTS)
def test_an_imported_table_is_told_briefly(name):
    runs, design, notes = read_designed_runs(Design(), FIXTURES / "exports" / f"{name}.csv")
    assert_brief(report_on_table(runs, design, "", notes))


def test_sweeps_of_earlier_releases_are_told_briefly():
    folders = [path.parent for path in FIXTURES.glob("format*/**/trials.csv")]
    assert folders
    for folder in folders:
        assert_brief(report_on_folder(folder, None))


def test_warnings_always_stay_and_advice_gives_way_by_priority():
    def words(n, topic, priority=None):
        return Finding(topic, " ".join([topic] * n), priority=priority)

    findings = [words(60, "Why", Priority.CONTEXT), words(1, "Limits"), words(60, "Next"), words(30, "Winner")]
    assert [one.topic for one in short_answer(findings)] == ["Winner", "Next"]
    assert [one.topic for one in short_answer([words(200, "Failed"), *findings])] == ["Winner", "Failed"]


def test_a_long_command_is_given_as_a_change_to_the_users_own():
    own = f"mlp-sweep -m data={'x' * 100}.csv a=1,2 b=1,2"

    def said(command):
        return str(*short_answer([Finding("Next", "Try this:", command)], own))

    assert said(f"{own} seeds=auto") == "Try this: rerun the sweep with seeds=auto."
    assert said(own.removesuffix(" b=1,2")).endswith(".csv a=1,2")  # no override can take b away
    assert said(f"mlp-sweep -m c={'1,' * 90}") == "Try this. The command is in findings.md."


def test_findings_all_prints_everything_and_yields_to_a_parameter(tmp_path, capsys):
    def printed(**keys):
        keys |= {"objective": train, "metric": "loss", "results": tmp_path, "n_jobs": 1, "report": False, "seeds": 2}
        run_and_print(*plan_sweep(new_loader(), as_overrides({"a": [1, 2]}, keys), ""))
        return capsys.readouterr().out

    assert "Limits" in printed(**{"run.findings": "all"})
    own = printed(findings=100)
    assert "Limits" not in own
    assert "with loss 101." in own


def test_zipped_keys_get_columns_and_a_tie_is_given_by_rows(swept):
    grid = {"path": ["a/b", "c/d", "e/f"], "size": [1, 1, 2]}
    done = swept(grid, objective=lambda path, size, seed: {"loss": size + seed / 100}, zip=["path", "size"])
    header, rows = ranking(done._finished.report, 12)
    assert header[:3] == ["#", "path", "size"]
    assert [cell.text for cell in rows[1][:3]] == ["2", "c/d", "1"]
    answer = printed_answer(done._finished.report)
    assert answer.startswith("Best: path=a/b size=1, with")
    assert "Rows 1 and 2 tie." in answer
    assert "path/size" in done.summary


@pytest.mark.parametrize(
    ("scores", "percent", "expected"),
    [
        ((55.34, 51.5, 59.18), False, "x 55 (95% interval 52 to 59)"),
        ((0.91023, 0.9061, 0.9143), True, "91.0% x (95% interval 90.6 to 91.4)"),
        ((182_437, 173_000, 191_874), False, "x 182,000 (95% interval 173,000 to 192,000)"),
        ((2.5e-9, 2e-9, 3e-9), False, "x 2.5e-09 (95% interval 2e-09 to 3e-09)"),
        ((0.123456, 0.123456, 0.123456), False, "x 0.1235"),
    ],
)
def test_a_score_has_the_digits_that_its_interval_supports(scores, percent, expected):
    assert score_text(Metric("x", "x", percent=percent), pd.DataFrame([scores])) == expected


def test_a_warnings_command_keeps_the_ablation_and_its_baseline(swept):
    def cost(x, y, seed):
        return {"errand": x + y + seed / 100}

    done = swept({"x": [2, 1], "y": [5, 3]}, objective=cost, metric="errand", ablate=True)
    (warning,) = [finding for finding in done.findings if "minimize=True" in finding]
    assert "{'x': [2, 1], 'y': [5, 3]}" in warning
    assert "ablate=True" in warning


def test_a_search_over_problems_is_offered_a_whole_command(tmp_path, capsys):
    (tmp_path / "agent.py").write_text("def train(env, lr, seed):\n    return len(env) + lr + seed / 100")
    words = [f"objective={tmp_path}/agent.py:train", "env=a,bb", "lr=interval(0,1)", "search=random", "budget=8"]
    words += ["seeds=2", "n_jobs=1", "report=false", f"results={tmp_path}"]
    run_and_print(*plan_sweep(new_loader(), [*words, "name=s"], shlex.join(["mlp-sweep", "-m", *words, "name=s"])))
    assert "rerun the sweep with across=env." in " ".join(capsys.readouterr().out.split())
    (warning,) = [one for one in report_on_folder(tmp_path / "s", None).findings if one.topic == "Warning"]
    assert shlex.split(warning.command) == ["mlp-sweep", "-m", *words, "across=env"]
