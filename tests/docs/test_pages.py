"""The commands and the code of the README, the tutorial, the class notebook and the guide to one's own code."""

import ast
import json
import re
from pathlib import Path

import pandas as pd

from tests.helpers import ROOT


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def wording(output):
    """The sentences, without the figures and the ranking's rows, which another processor's rounding can change."""
    sentences = " ".join(line for line in output.splitlines() if not re.match(r"\d+ [ *] |─", line))
    return re.sub(r"\d+(\.\d+)?", "N", " ".join(sentences.split()))


def run_notebook(path):
    """Run its cells, and display each one's last value as Jupyter would. It gives the notebook's variables."""
    names = {}
    for cell in json.loads(path.read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            assert not cell["outputs"]
            *statements, last = ast.parse("".join(cell["source"])).body
            exec(ast.unparse(statements), names)
            value = eval(ast.unparse(last), names)
            assert getattr(value, "_repr_html_", value.__repr__)()
    return names


def test_the_tutorial_and_the_notebook(shell, shrink):
    """They are one test, so that the notebook finds most of its trials in the tutorial's store."""
    printed = "".join(shell(line, "report=false") for line in blocks("docs/tutorial.md", "sh"))
    for shown in blocks("docs/tutorial.md", "text") + blocks("README.md", "text"):
        assert wording(shown) in wording(printed), "Paste today's output into the tutorial and the README."
    assert "label: 5" in printed

    def lead_of_sigmoid(name):
        return pd.read_csv(f"results/{name}/comparisons.csv").set_index("a").loc["sigmoid"]

    assert lead_of_sigmoid("first")["low"] > 0.15
    assert 0 < lead_of_sigmoid("fair")["low"] < lead_of_sigmoid("fair")["diff"] < 0.025

    shrink(seeds=2)
    notebook = run_notebook(ROOT / "examples/class.ipynb")
    assert notebook["grid"].best_params == {"lr": 0.2, "act": "sigmoid"}
    assert notebook["repaired"].best_params == {"init": "glorot"}
    gaps = notebook["sizes"].trials.eval("gap = train_acc - val_acc").groupby("train_rows")["gap"].mean()
    assert gaps.is_monotonic_decreasing


def test_the_function_in_the_readme(shrink, capsys):
    shrink()
    exec(*blocks("README.md", "python"), {})
    assert "Best: lr=0.01," in capsys.readouterr().out


def test_the_function_in_the_guide(shell):
    Path("train.py").write_text(blocks("docs/objectives.md", "python")[0])
    shell(blocks("docs/objectives.md", "sh")[0], "name=function", "report=false")
    best = pd.read_csv("results/function/summary.csv").iloc[0]
    # Plain descent at this rate leaves 0.3² × 0.1 / 1.9 of noise, and 0.9⁶⁰ of the start.
    assert (best["lr"], best["momentum"]) == (0.1, 0)
    assert best["loss_low"] < 0.00474 + 0.0018 < best["loss_high"]


def test_the_pipeline_in_the_guide(shrink):
    shrink(folds=2, seeds=2)
    exec(blocks("docs/objectives.md", "python")[1], names := {})
    assert names["sweep"].summary["test_auc_mean"][0] > 0.98
