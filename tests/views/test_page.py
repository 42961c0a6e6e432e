import csv
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from experiments.storage.spreadsheet import from_csv, to_csv
from tests.helpers import run

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
HOSTILE = ["<script>document.title='owned'</script>", "=1+1", r"$\oops{$", "_x [a](b)", "@SUM(1)"]


@pytest.fixture
def foreign(tmp_path):
    """A report on 500 configurations from another tool."""
    table = pd.MultiIndex.from_product(
        [HOSTILE, range(1, 11), range(10), range(2)], names=["<b>$x$", "lr", "=depth", "seed"]
    )
    table = table.to_frame(index=False)
    table["loss"] = table["lr"] + np.random.default_rng(0).normal(0, 0.1, len(table))
    table.to_csv(tmp_path / "runs.csv", index=False)
    run(
        "report",
        "runs.csv",
        "--factors",
        "<b>$x$,lr,=depth",
        "--metric",
        "loss",
        "--minimize",
        "--out",
        "out",
        cwd=tmp_path,
    )
    return tmp_path / "out"


def test_the_page_works_offline_sorts_fits_a_phone_and_keeps_text_as_text(foreign):
    for name in ("summary", "comparisons", "importance"):
        with (foreign / f"{name}.csv").open(encoding="utf-8") as file:
            assert not [cell for row in csv.reader(file) for cell in row if cell.startswith(("=", "@"))]
    assert "<b>" not in (foreign / "findings.md").read_text("utf-8").partition("To rerun")[0]
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page(viewport={"width": 375, "height": 700})
        fetched, errors = [], []
        page.on("request", lambda request: fetched.append(request.url))
        page.on("pageerror", errors.append)
        page.goto((foreign / "report.html").as_uri())
        assert page.title() == "loss by <b>$x$, lr, =depth" and page.locator("h2").first.inner_text() == "Findings"
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        assert page.evaluate("[...document.images].filter(image => image.naturalWidth > 300).length") == 5
        assert set(page.locator("#ranking td:nth-child(2)").all_inner_texts()) == set(HOSTILE)
        rates = page.locator("#ranking td:nth-child(3)")
        assert (rates.count(), rates.first.inner_text()) == (500, "1")
        page.get_by_role("button", name="lr").dblclick()
        assert list(map(int, rates.all_inner_texts())) == sorted(list(range(1, 11)) * 50, reverse=True)
        assert not errors and [url for url in fetched if not url.startswith("data:")] == [page.url]


def test_defusing_formulas_loses_nothing_and_spares_numbers():
    table = pd.DataFrame({"name": ["=1", "'=1", "-x", "-1.5e-3", "it's", "NA"]})
    assert to_csv(table).decode().split() == ["name", "'=1", "''=1", "'-x", "-1.5e-3", "it's", "NA"]
    pd.testing.assert_frame_equal(from_csv(to_csv(table)), table)
