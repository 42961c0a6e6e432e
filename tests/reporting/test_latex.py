import shutil
import subprocess

import pandas as pd
import pytest

from experiments.analysis.factor_levels import as_factor
from experiments.analysis.problems import Design
from experiments.analysis.runs import Runs
from experiments.core.metric import Metric
from experiments.sweeping.build_report import report_on_table
from experiments.sweeping.render_report import table_files

METHODS, PROBLEMS = [r"\stop{x}", "a_b & 5%", "#1 ^~$"], ["[p]", "*<q>|--r"]


@pytest.fixture(scope="module")
def latex():
    """The first two methods are equally good, and the third is far behind."""
    table = pd.MultiIndex.from_product([METHODS, PROBLEMS, range(4)], names=["m", "p", "seed"]).to_frame(index=False)
    table["y_1"] = [1.0, 1.1, 1.2, 1.3] * 2 + [1.3, 1.2, 1.1, 1.0] * 2 + [-5.0, -5.1, -5.2, -5.3] * 2
    runs = Runs(table.assign(m=as_factor(table["m"]), p=as_factor(table["p"])), ["m", "p"], Metric("y_1", "y_1"))
    return table_files(report_on_table(runs, Design("p", "m"), "", []))["methods.tex"].decode()


def test_every_method_that_cannot_be_told_from_the_best_is_bold(latex):
    assert r"{[}p{]} & \textbf{1.15} & \textbf{1.15} & $-$5.15 \\" in latex
    assert r"{\scriptsize [0.94, 1.36]}" in latex


@pytest.mark.skipif(not shutil.which("pdflatex") or not shutil.which("pdftotext"), reason="needs LaTeX and Poppler")
def test_it_compiles_and_names_stay_text(latex, tmp_path):
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{preamble}\n{latex}\\end{{document}}")
    log = subprocess.check_output(["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"], cwd=tmp_path)
    assert b"Overfull" not in log
    text = subprocess.check_output(["pdftotext", "paper.pdf", "-"], cwd=tmp_path, text=True)
    assert all(name in text for name in (METHODS[0], "& 5%", "#1", *PROBLEMS))
