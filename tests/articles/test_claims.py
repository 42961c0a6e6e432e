import numpy as np
import pandas as pd
import pytest

from experiments.articles.evidence import Check, Outcome, above, beats, like
from tests.helpers import run


def test_the_quick_form_judges_every_claim_and_says_that_it_is_short(tmp_path):
    assert "shortened" in run("reproduce", "--quick", "--out", "out", "--n-jobs", "1", cwd=tmp_path)
    claims = pd.read_csv(tmp_path / "out/claims.csv", index_col="id")
    assert list(claims.index) == [f"1{letter}" for letter in "abcdefghijk"] + [f"2{letter}" for letter in "abcdefg"]
    assert claims.loc[["1e", "1h", "2a", "2e"], "verdict"].tolist() == ["holds", "refuted", "holds", "partly"]
    assert (claims["low"] <= claims["measured"]).all()
    assert (claims["measured"] <= claims["high"]).all()
    assert "7,802" in claims.loc["1b", "reason"]
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert page.count("<img") == 6
    assert page.count("Rule, over") == 18
    assert "shortened" in page


@pytest.mark.parametrize(
    ("outcomes", "verdict"),
    [([True, True], "holds"), ([True, False], "partly"), ([False, None], "refuted"), ([True, None], "unclear")],
)
def test_checks_add_up_to_a_verdict(outcomes, verdict):
    assert Outcome(np.zeros(1), "", [Check("", passed, "") for passed in outcomes]).verdict == verdict


def test_each_check_can_go_either_way():
    runs = np.array([88.0, 89, 90, 91, 92])  # the mean is 90 ± 2.0, and single runs 90 ± 4.8
    assert [above("", runs, bar).passed for bar in (87.9, 90, 92.1)] == [True, None, False]
    assert [like("", runs, figure).passed for figure in (92, 94.7, 94.9)] == [True, None, False]
    assert [beats("", runs, other).passed for other in (runs - 1, runs[::-1], runs)] == [True, None, False]
