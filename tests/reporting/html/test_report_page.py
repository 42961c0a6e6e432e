"""The page of a finished sweep, in a real browser."""

import csv
import io
import math

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from experiments import run_sweep
from experiments.findings.import_notes import read_runs
from experiments.findings.imported_report import table_report
from experiments.reporting.html.report_page import report_page
from experiments.reporting.plots.front_plot import front_figure
from experiments.sweeping.build_report import report_on_folder

HOSTILE = ["</script><img src=x onerror=\"document.title='owned'\">", "<b>b</b> %{x} &lt;", "=1+1", r"$\oops{$"]
SHIFTS = {"uniform": 0.2, "alternating": 0.0, "glorot": 0.1}


def descend(init, lr, depth, seed):
    """Its loss ends at the shift of `init`, plus how far `lr` is from 0.1, plus a hundredth of `depth`."""
    for epoch in (1, 2, 3):
        loss = SHIFTS[init] + abs(math.log10(lr) + 1) + depth / 100 + (seed - 1) / 1000 + (3 - epoch)
        yield {"loss": loss, "size": depth * epoch}


def shout(word, rate, seed):
    if word == HOSTILE[0] and rate == 2:
        print(HOSTILE[0])
        raise ValueError(HOSTILE[1])
    yield {"<i>score</i>": HOSTILE.index(word) + rate + seed / 10}


def swept(root, objective, grid, **keys):
    return run_sweep(grid, objective=objective, results=root, n_jobs=1, seeds=3, **keys).folder


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    """54 configurations."""
    values = {"init": list(SHIFTS), "lr": [0.001, 0.1, 1.0], "depth": [1, 2, 3, 4, 9, 10]}
    folder = swept(tmp_path_factory.mktemp("grid"), descend, values, metric="loss", minimize=True)
    return (folder / "report.html").as_uri()


def column(page, number):
    return page.locator(f"#ranking td:nth-child({number})").all_inner_texts()


def drawn(page, chart, expression="plot.data"):
    page.wait_for_selector("#views[aria-busy=false]")
    return page.locator(f'.chart[data-name="{chart}"] .plot').evaluate(f"plot => {expression}")


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return download.value.path().read_bytes()


def test_the_table_and_charts_follow_filters_sorting_and_picks(visit, grid):
    page = visit(grid, permissions=["clipboard-read", "clipboard-write"])
    assert page.locator("h2").first.inner_text() == "Findings"
    assert len(drawn(page, "by-lr")[-2]["y"]) == 54

    page.locator("#ranking-box").evaluate("box => box.scrollTop = 900")
    page.get_by_role("button", name="init", exact=True).press("Enter")
    assert column(page, 2) == ["alternating"] * 18 + ["glorot"] * 18 + ["uniform"] * 18
    assert page.locator("#ranking-box").evaluate("box => box.scrollTop") == 0
    page.get_by_role("button", name="depth", exact=True).dblclick()
    assert column(page, 4)[::9] == ["10", "9", "4", "3", "2", "1"]

    page.get_by_role("group", name="init").get_by_label("glorot").press("Space")
    page.get_by_role("group", name="depth").get_by_label("2").check()
    assert (column(page, 3), page.locator("#count").inner_text()) == (["0.1", "1.0", "0.001"], "3 of 54 rows")
    assert sorted(drawn(page, "by-lr")[-2]["y"]) == pytest.approx([0.12, 1.12, 2.12])
    ranking = pd.read_csv(io.BytesIO(downloaded(page, "Ranking, as filtered")))
    assert list(ranking["loss_mean"]) == pytest.approx([0.12, 1.12, 2.12])

    page.get_by_role("button", name="Clear").click()
    page.get_by_label("Pick init=glorot lr=1.0 depth=2").press("Space")
    seeds, mean = drawn(page, "curves")
    assert mean["y"][:3] == pytest.approx([3.12, 2.12, 1.12])
    assert seeds["x"] == [1, 2, 3, None] * 3
    assert drawn(page, "seeds")[0]["x"] == pytest.approx([1.119, 1.12, 1.121])

    page.get_by_role("button", name="Reset").click()
    page.get_by_label("Zoom in on the leaders").check()
    low, high = drawn(page, "by-lr", "plot.layout.yaxis.range")
    assert -0.1 < low < 0.01
    assert 0.14 < high < 0.2
    page.locator('[data-name="by-lr"] .trace').last.locator(".point").last.click(force=True)  # the winner's dot
    assert page.locator("#legend b").all_inner_texts() == ["#2", "#3", "#4", "#5"]
    assert downloaded(page, "Download the chart by-lr").startswith(b"\x89PNG")

    page.get_by_role("button", name="Copy").last.click()
    assert page.evaluate("navigator.clipboard.readText()").startswith("run_sweep({'init': ")
    page.locator(".term", has_text="interval").focus()
    assert "95%" in page.get_by_role("tooltip").inner_text()


def test_a_dark_phone_shows_everything_and_prints_every_row(visit, grid):
    page = visit(grid, width=390, color_scheme="dark")
    assert drawn(page, "curves", "plot.layout.paper_bgcolor") == "rgb(18, 22, 28)"
    overhanging = """[...document.querySelectorAll("#ranking td, .plot svg, #legend span, .pair")]
        .filter((part) => part.getBoundingClientRect().right > 390).length"""
    assert (page.evaluate(overhanging), page.evaluate("document.documentElement.scrollWidth")) == (0, 390)
    sizes = "[...document.querySelectorAll('.plot text')].map((text) => parseFloat(getComputedStyle(text).fontSize))"
    assert min(page.evaluate(sizes)) >= 11
    assert page.locator('.chart[data-name$="curves"]').count() == 2

    printed = " ".join(" ".join(sheet.extract_text() for sheet in PdfReader(io.BytesIO(page.pdf())).pages).split())
    rows = [" ".join(row.split()) for row in page.locator("#ranking tbody tr").all_inner_texts()]
    assert len(rows) == 54
    assert all(row.endswith(" 3") for row in rows)
    assert [row for row in rows if row not in printed] == []
    assert page.evaluate("document.documentElement.dataset.theme") == "dark"


def test_users_text_stays_text_in_tables_charts_tooltips_and_logs(visit, tmp_path):
    folder = swept(tmp_path, shout, {"word": HOSTILE, "rate": [1, 2]}, question=HOSTILE[1])
    page = visit((folder / "report.html").as_uri())
    assert set(column(page, 2)) == set(HOSTILE)
    ticks = drawn(page, "by-word", "[...plot.querySelectorAll('.xtick, .ytitle')].map((tick) => tick.textContent)")
    assert {*HOSTILE[1:], "<i>score</i>"} < set(ticks)
    hover = """(Plotly.Fx.hover(plot, plot.data.at(-2).x.map((_, pointNumber) =>
        ({ curveNumber: plot.data.length - 2, pointNumber }))), plot.querySelector('.hoverlayer').textContent)"""
    assert f"word = {HOSTILE[1]}" in drawn(page, "by-word", hover)
    log = page.locator(".failure").first
    assert HOSTILE[1] in log.locator("> summary").inner_text()
    assert HOSTILE[0] in log.locator("> pre").text_content()
    assert page.title() == HOSTILE[1]
    assert page.locator("img[src=x], .plot a, .plot tspan[style*=italic]").count() == 0

    tables = [downloaded(page, "Runs, as filtered").decode()]
    tables += [(folder / f"{name}.csv").read_text("utf-8") for name in ("summary", "comparisons")]
    for table in tables:
        cells = {cell for row in csv.reader(io.StringIO(table)) for cell in row}
        assert "'=1+1" in cells
        assert "=1+1" not in cells
    assert "<b>" not in (folder / "findings.md").read_text("utf-8").partition("To rerun")[0].replace(r"\<b\>", "")


def test_many_sampled_runs_are_filtered_by_range_and_say_what_is_left_out(visit, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"lr": 10 ** rng.uniform(-4, 0, 1500), "decay": rng.random(1500)})
    table.assign(loss=table["lr"] + rng.normal(0, 0.1, 1500)).to_csv(tmp_path / "runs.csv", index=False)
    runs, notes = read_runs(tmp_path / "runs.csv", ["lr", "decay"], "loss", None, True, 0.005, None, None)
    (tmp_path / "page.html").write_text(report_page(table_report(runs, "", notes), []), "utf-8")
    page = visit((tmp_path / "page.html").as_uri())
    assert "first 500 of 1,500 rows" in page.locator("#more").inner_text()
    assert len(drawn(page, "by-lr")[-2]["y"]) == 600
    assert "600 of 1,500 are drawn" in page.locator('[data-name="by-lr"] figcaption').inner_text()
    page.get_by_label("lr from").fill("0.5")
    assert len(drawn(page, "by-lr")[-2]["y"]) == len(column(page, 2)) == (table["lr"] >= 0.5).sum()
    page.get_by_label("lr to").fill("0.4")
    assert drawn(page, "by-lr")[-2]["y"] == []
    assert "No row passes" in page.locator("#more").inner_text()


def settle(rate, seed):
    for epoch in range(1, 6):
        yield {"loss": (rate - 0.3) ** 2 + 1 / epoch + seed % 7 / 1000, "ms": 10 * rate}


def test_a_search_shows_its_compute_its_model_and_its_stopped_runs(visit, tmp_path):
    sweep = run_sweep(
        {"rate": "interval(0,1)"}, objective=settle, search="bayes", compute=30, results=tmp_path, n_jobs=1
    )
    trials, page = sweep.trials, visit((sweep.folder / "report.html").as_uri())
    assert "search=bayes, with a budget of 30 whole trainings" in page.locator(".lead").inner_text()

    pruned = sweep.curves.query("stage == 'stopped'")
    assert len(pruned) >= (trials["status"] == "pruned").sum() > 0
    grey = drawn(page, "curves")[0]["y"]
    assert sorted(filter(None, grey)) == pytest.approx(sorted(pruned["loss"]), rel=1e-4)

    band, line, *_ = drawn(page, "by-rate")
    assert line["y"] == pytest.approx(pd.read_csv(sweep.folder / "model.csv")["mean"].tolist())
    assert all(high >= mean for high, mean in zip(band["y"], line["y"], strict=False))

    first_tries = trials.assign(spent=trials["compute"].cumsum()).query("stage == 'explore'").groupby("step")["spent"]
    page.get_by_role("button", name="try", exact=True).click()
    assert column(page, 6)[:-1] == list(map(str, first_tries.first().index.astype(int)))
    page.get_by_label("Could be the best").check()
    best, dots, _ = drawn(page, "search")
    assert len(dots["x"]) == first_tries.ngroups
    assert max(dots["x"]) == pytest.approx(first_tries.first().max(), abs=1)
    assert best["y"] == sorted(best["y"], reverse=True)


def test_the_front_and_the_bound_are_drawn(visit, tmp_path):
    keys = {"metric": ["loss", "ms"], "minimize": [True, True], "require": {"ms": {"max": 2.5}}}
    folder = swept(tmp_path, settle, {"rate": [0.1, 0.2, 0.3, 0.6]}, report=False, **keys)
    report = report_on_folder(folder, None)
    (folder / "report.html").write_text(report_page(report, []), "utf-8")
    page = visit((folder / "report.html").as_uri())
    assert drawn(page, "front-ms")[0]["x"] == [2, 1, 3]
    assert drawn(page, "front-ms", "plot.layout.shapes[0].x0") == 2.5
    assert (column(page, 5), column(page, 6)) == (["yes"] * 3 + [""], ["meets"] * 2 + ["misses"] * 2)
    assert front_figure(report)[1].axes[0].lines[0].get_xdata().tolist() == [1, 2, 3]
