"""The page of a finished sweep, in a real browser."""

import csv
import io
import math
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from experiments import run_sweep
from experiments.findings.import_notes import read_runs
from experiments.findings.imported_report import table_report
from experiments.reporting.html.report_page import report_page
from experiments.reporting.plots.front_plot import front_figure
from experiments.reporting.plots.learning_curves import STOPPED, learning_curves
from experiments.reporting.plots.report_figures import draw_all
from experiments.sweeping.build_report import report_on_folder

HOSTILE = ["</script><img src=x onerror=\"document.title='owned'\">", "<b>b</b> %{x} &lt;", "=1+1", r"$\oops{$"]
ZIPPED = [(0.3, "piecewise_linear"), (0.03, "piecewise_linear"), (0.144, "robust_and_smooth")]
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


def overshoot(rate, family, size, seed):
    """Its loss is lowest, at `rate`, in epoch 1 + `seed` of 70. At size 2 with the largest rate, seed 0 diverges."""
    if (size, rate, seed) == (2, 0.3, 0):
        yield {"loss": math.nan}
        return
    for epoch in range(1, 71):
        yield {"loss": rate + size / 100_000 + abs(epoch - 1 - seed) / 100 + (family == "robust_and_smooth") * seed / 5}


def swept(root, objective, grid, **keys):
    return run_sweep(grid, objective=objective, results=root, n_jobs=1, **{"seeds": 3, "report": False} | keys).folder


def page_of(folder, with_pictures=False):
    """Writes a sweep's page, and returns its address."""
    report = report_on_folder(folder, None)
    (folder / "report.html").write_text(report_page(report, draw_all(report) if with_pictures else []), "utf-8")
    return (folder / "report.html").as_uri()


@pytest.fixture(scope="session")
def grid(tmp_path_factory):
    """54 configurations."""
    values = {"init": list(SHIFTS), "lr": [0.001, 0.1, 1.0], "depth": [1, 2, 3, 4, 9, 10]}
    return page_of(swept(tmp_path_factory.mktemp("grid"), descend, values, metric="loss", minimize=True))


@pytest.fixture(scope="session")
def zipped(tmp_path_factory):
    rates, families = map(list, zip(*ZIPPED, strict=True))
    values = {"rate": rates, "family": families, "size": [1, 2]}
    keys = {"zip": ["rate", "family"], "pick": "best", "metric": "loss", "minimize": True}
    return page_of(swept(tmp_path_factory.mktemp("zipped"), overshoot, values, **keys), with_pictures=True)


def column(page, number):
    return page.locator(f"#ranking td:nth-child({number})").all_inner_texts()


def picks(page):
    return page.locator("#legend b").all_inner_texts()


def drawn(page, chart, expression="plot.data"):
    plot = page.locator(f'.chart[data-name="{chart}"] .plot')
    plot.locator("svg").first.wait_for(state="attached")
    page.wait_for_selector("main[aria-busy=false]")
    return plot.evaluate(f"plot => {expression}")


def means(page, chart):
    return drawn(page, chart, "plot.data.find((trace) => trace.uid === 'means')")


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).click()
    return download.value.path().read_bytes()


def svg_text(svg):
    return " ".join(" ".join(ElementTree.fromstring(svg).itertext()).split())


def unfold(page, *titles):
    for title in titles:
        page.locator(".fold > summary h2", has_text=title).click()


def test_the_answer_leads_and_the_view_follows_filters_sorting_picks_and_its_address(visit, grid):
    page = visit(grid)
    assert "init=alternating lr=0.1 depth=1" in page.locator("#answer .answer").inner_text()
    assert drawn(page, "leaders")[0]["x"] == pytest.approx([0.009, 0.01, 0.011])
    assert (page.locator(".fold[open]").count(), page.locator(".js-plotly-plot").count()) == (0, 1)
    # This precedes the CSV, since in Firefox Playwright misses a page's first download if that is a blob.
    assert downloaded(page, "Download leaders.png").startswith(b"\x89PNG")
    page.get_by_role("link", name="Explore").click()
    assert column(page, 5)[0] == "0.010 (0.008 to 0.012)"  # t = 4.3, and the standard error is 0.00058
    assert len(means(page, "by-lr")["y"]) == 54

    page.locator("#ranking-box").evaluate("box => box.scrollTop = 900")
    page.get_by_role("button", name="init", exact=True).press("Enter")
    assert column(page, 2) == ["alternating"] * 18 + ["glorot"] * 18 + ["uniform"] * 18
    assert page.locator("#ranking-box").evaluate("box => box.scrollTop") == 0
    page.get_by_role("button", name="depth", exact=True).dblclick()
    assert column(page, 4)[::9] == ["10", "9", "4", "3", "2", "1"]

    page.get_by_role("group", name="init").get_by_label("glorot").press("Space")
    page.get_by_role("group", name="depth").get_by_label("2").check()
    assert column(page, 2) == ["alternating", "glorot", "glorot", "glorot"]  # the winner stays, above the filtered rows
    assert (column(page, 3)[1:], page.locator("#count").inner_text()) == (["0.1", "1.0", "0.001"], "3 of 54 rows")
    assert sorted(means(page, "by-lr")["y"]) == pytest.approx([0.12, 1.12, 2.12])
    unfold(page, "Downloads")
    ranking = pd.read_csv(io.BytesIO(downloaded(page, "Ranking, as filtered")))
    assert list(ranking["loss_mean"]) == pytest.approx([0.12, 1.12, 2.12])

    page.get_by_role("button", name="Clear").click()
    page.get_by_label("Pick init=glorot lr=1.0 depth=2").press("Space")
    seeds, mean = drawn(page, "curves")
    assert mean["y"][:3] == pytest.approx([3.12, 2.12, 1.12])
    assert seeds["x"] == [1, 2, 3, None] * 3
    assert drawn(page, "seeds")[0]["x"] == pytest.approx([1.119, 1.12, 1.121])

    (picked,) = picks(page)
    page.get_by_role("group", name="lr").get_by_label("0.001").check()
    page.get_by_label("Zoom in on the leaders").check()
    page.goto(page.evaluate("location.href").partition("#")[0])
    assert (column(page, 3), picks(page)) == (["1.0", "0.001"], [picked])
    assert page.locator("[aria-sort=descending]").inner_text() == "depth"

    page.get_by_role("button", name="Reset").click()
    expect(page.locator("#count")).to_have_text("54 of 54 rows")
    assert picks(page) == [picked]
    low, high = drawn(page, "by-lr", "plot.layout.yaxis.range")
    assert -0.1 < low < 0.01
    assert 0.14 < high < 0.2
    page.get_by_role("button", name="Clear").click()
    page.get_by_role("button", name="Pick the best").click()
    drawn(page, "by-lr")
    page.locator('[data-name="by-lr"] .trace').last.locator(".point").click(force=True)  # the winner's dot
    expect(page.locator("#legend b")).to_have_text(["#2", "#3", "#4", "#5"])

    unfold(page, "How to rerun it")
    page.evaluate("navigator.clipboard.writeText = async (text) => { window.copied = text }; 0")
    page.get_by_role("button", name="Copy").last.click()
    assert page.evaluate("copied").startswith("run_sweep({'init': ")
    page.locator(".term", has_text="interval").focus()
    assert "95%" in page.get_by_role("tooltip").inner_text()


BROKEN_NUMBERS = """() => {
    const [walker, broken] = [document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT), []];
    while (walker.nextNode()) {
        for (const match of walker.currentNode.data.matchAll(/(?<![\\w.])-?\\d[\\d.]*(e-\\d+)?\\b/g)) {
            const range = new Range();
            range.setStart(walker.currentNode, match.index);
            range.setEnd(walker.currentNode, match.index + match[0].length);
            const lines = [...range.getClientRects()].filter((box) => box.width).map((box) => box.top);
            if (new Set(lines).size > 1) broken.push(match[0]);
        }
    }
    return broken;
}"""


def test_zipped_keys_kept_epochs_and_filled_in_scores_on_a_dark_phone(visit, browser, zipped):
    can_touch = browser.browser_type.name == "chromium"
    page = visit(zipped + "#explore", width=390, has_touch=can_touch)
    page.get_by_role("button", name="Dark").click()
    unfold(page, "All findings", "Verdicts", "Plots", "Terms")
    assert drawn(page, "curves", "plot.layout.paper_bgcolor") == "rgb(18, 22, 28)"

    page.get_by_role("button", name="rate", exact=True).click()
    assert column(page, 2)[::2] == ["0.03", "0.144", "0.3"]
    assert column(page, 3)[::2] == ["piecewise_linear", "robust_and_smooth", "piecewise_linear"]
    page.get_by_role("button", name="loss", exact=True).click()
    assert column(page, 2)[0] == "0.03"
    assert {"too few seeds", "filled in"} < set(page.locator("#terms dt").all_inner_texts())

    # 70 epochs are thinned to the even ones, and yet epochs 1 and 3 are marked.
    rings = drawn(page, "curves", "plot.data.find((trace) => trace.uid === 'kept-0')")
    assert (rings["x"], rings["y"]) == ([1, 2, 3], [0.03001] * 3)
    assert "scored at the epoch with the best loss" in page.locator("#views > .note").first.inner_text()

    cells = drawn(page, "two-keys")[0]["text"]
    assert [text.endswith("†") for texts in cells for text in texts].count(True) == 1
    leads = page.locator(".pair:not(.scale) b.number").all_inner_texts()
    assert float(leads[0].rstrip("†")) > 0

    overhanging = """[...document.querySelectorAll("#ranking td, .plot svg, #legend span, .pair, .xtick text")]
        .filter((part) => part.getBoundingClientRect().right > 390).length"""
    assert (page.evaluate(overhanging), page.evaluate("document.documentElement.scrollWidth <= 390")) == (0, True)
    labels = "[...plot.querySelectorAll('.xtick text')].map((text) => text.checkVisibility() && text.textContent)"
    assert drawn(page, "by-rate/family", labels) == [f"{rate}{family}" for rate, family in ZIPPED]
    sizes = "[...document.querySelectorAll('.plot text')].map((text) => parseFloat(getComputedStyle(text).fontSize))"
    assert min(page.evaluate(sizes)) >= 11
    assert page.evaluate(BROKEN_NUMBERS) == []
    pictures = "[...document.images].map((image) => [image.width / image.naturalWidth, getComputedStyle(image).filter])"
    assert all(scale >= 0.35 and "invert" not in effect for scale, effect in page.evaluate(pictures))
    assert page.locator("[data-name=curves] img").evaluate("image => image.width / image.naturalWidth") >= 0.5

    if can_touch:
        assert "Drag" not in page.locator("#views").inner_text()
        dot = page.locator('[data-name="by-size"] .trace').last.locator(".point")  # the winner's
        page.evaluate("window.changes = 0; addEventListener('statechange', () => changes++)")
        before = picks(page)
        dot.tap(force=True)
        expect(page.locator("#legend b")).to_have_count(len(before) - 1)
        drawn(page, "by-size")
        assert page.evaluate("changes") == 1

    saved = downloaded(page, "Download by-size.svg").decode()
    assert "loss by size A dot is a configuration's mean" in svg_text(saved)
    assert "#3 rate=" in svg_text(saved)
    assert ("rgb(18, 22, 28)" in saved, "fill: rgb(255, 255, 255)" in saved) == (False, True)
    assert svg_text(downloaded(page, "Download two-keys.svg")).count("loss") == 3  # title, caption and colour bar
    charts = page.locator(".chart, #forest, #importance").all()
    assert all(chart.get_by_text("SVG", exact=True).count() == 1 for chart in charts)


def test_a_print_has_every_row_the_opened_pictures_and_a_legend_in_each_chart(visit, browser, zipped):
    page = visit(zipped)
    page.get_by_role("button", name="Dark").click()
    unfold(page, "Plots")
    unit = 2.54 if browser.browser_type.name == "firefox" else 1  # Playwright's inches reach it as centimetres
    pdf = page.pdf(width=f"{8.5 * unit}in", height=f"{11 * unit}in")
    sheets = [" ".join(sheet.extract_text().split()) for sheet in PdfReader(io.BytesIO(pdf)).pages]
    printed = " ".join(sheets)
    assert all(f"{rate} {family} {size}" in printed for rate, family in ZIPPED for size in (1, 2))
    assert "its band runs from the lowest seed" in printed
    with_curves = next(sheet for sheet in sheets if "A thin line is one run" in sheet)
    assert "#1 rate=0.03 family=piecewise_linear size=1" in with_curves.rpartition("Curves of")[2]
    assert page.evaluate("document.documentElement.dataset.theme") == "dark"
    assert page.locator(".fold[open]").count() == 1


def test_users_text_stays_text_in_tables_charts_tooltips_and_logs(visit, tmp_path):
    folder = swept(tmp_path, shout, {"word": HOSTILE, "rate": [1, 2]}, question=HOSTILE[1])
    page = visit(page_of(folder))
    unfold(page, "Explore", "Failures", "Downloads")
    assert set(column(page, 2)) == set(HOSTILE)
    ticks = drawn(page, "by-word", "[...plot.querySelectorAll('.xtick, .ytitle')].map((tick) => tick.textContent)")
    assert {*HOSTILE[1:], "<i>score</i>"} < set(ticks)
    hover = """{
        const curveNumber = plot.data.findIndex((trace) => trace.uid === "means");
        Plotly.Fx.hover(plot, plot.data[curveNumber].x.map((_, pointNumber) => ({ curveNumber, pointNumber })));
        return plot.querySelector(".hoverlayer").textContent;
    }"""
    assert f"word = {HOSTILE[1]}" in drawn(page, "by-word", hover)
    log = page.locator(".failure").first
    assert HOSTILE[1] in log.locator("> summary").inner_text()
    assert HOSTILE[0] in log.locator("> pre").text_content()
    assert f"word={HOSTILE[2]} rate=2" in svg_text(downloaded(page, "Download by-rate.svg"))
    page.get_by_role("button", name="<i>score</i>").click()
    assert column(page, 2)[0] == HOSTILE[3]  # higher is better here, and a first click puts the best first
    assert page.title() == HOSTILE[1]
    assert page.locator("img[src=x], .plot a, .plot tspan[style*=italic]").count() == 0

    tables = [downloaded(page, "Runs, as filtered").decode()]
    tables += [(folder / f"{name}.csv").read_text("utf-8") for name in ("summary", "comparisons")]
    for table in tables:
        cells = {cell for row in csv.reader(io.StringIO(table)) for cell in row}
        assert "'=1+1" in cells
        assert "=1+1" not in cells
    prose = [line for line in (folder / "findings.md").read_text("utf-8").splitlines() if not line.startswith("    ")]
    assert "<b>" not in " ".join(prose).replace(r"\<b\>", "")


def test_many_sampled_runs_are_filtered_by_range_and_say_what_is_left_out(visit, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"lr": 10 ** rng.uniform(-4, 0, 1500), "decay": rng.random(1500)})
    table.assign(loss=table["lr"] + rng.normal(0, 0.1, 1500)).to_csv(tmp_path / "runs.csv", index=False)
    runs, notes = read_runs(tmp_path / "runs.csv", ["lr", "decay"], "loss", None, True, 0.005, None, None)
    (tmp_path / "page.html").write_text(report_page(table_report(runs, "", notes), []), "utf-8")
    page = visit((tmp_path / "page.html").as_uri() + "#explore")
    expect(page.locator("#more")).to_contain_text("first 500 of 1,500 rows")
    assert len(means(page, "by-lr")["y"]) == 600
    assert "600 of 1,500 configurations are drawn" in page.locator('[data-name="by-lr"] figcaption').inner_text()
    page.get_by_label("lr from").fill("0.5")
    assert (
        len(means(page, "by-lr")["y"])
        == page.locator("#ranking tbody tr:not(.outside)").count()
        == (table["lr"] >= 0.5).sum()
    )
    page.get_by_label("lr to").fill("0.4")
    assert means(page, "by-lr")["y"] == []
    assert "No row passes" in page.locator("#more").inner_text()


def settle(rate, seed):
    for epoch in range(1, 6):
        yield {"loss": (rate - 0.3) ** 2 + 1 / epoch + seed % 7 / 1000, "ms": 10 * rate}


def test_a_search_shows_its_compute_its_model_and_its_stopped_runs(visit, tmp_path):
    keys = {"search": "bayes", "compute": 30, "report": False}
    sweep = run_sweep({"rate": "interval(0,1)"}, objective=settle, results=tmp_path, n_jobs=1, **keys)
    trials, page = sweep.trials, visit(page_of(sweep.folder) + "#explore")
    assert "search=bayes, with a budget of 30 full training runs" in page.locator(".lead").inner_text()

    pruned = sweep.curves.query("stage == 'stopped'")
    assert len(pruned) >= (trials["status"] == "pruned").sum() > 0
    grey = drawn(page, "curves")[0]["y"]
    assert sorted(filter(None, grey)) == pytest.approx(sorted(pruned["loss"]), rel=1e-4)
    report = report_on_folder(sweep.folder, None)
    lines = learning_curves(report.runs, report.sweep.curves, None).axes[0].lines
    grey = [loss for line in lines if line.get_color() == STOPPED["color"] for loss in line.get_ydata()]
    assert sorted(grey) == pytest.approx(sorted(pruned["loss"]))

    band, line, *_ = drawn(page, "by-rate")
    assert line["y"] == pytest.approx(pd.read_csv(sweep.folder / "model.csv")["mean"].tolist())
    assert all(high >= mean for high, mean in zip(band["y"], line["y"], strict=False))

    first_tries = trials.assign(spent=trials["compute"].cumsum()).query("stage == 'explore'").groupby("step")["spent"]
    page.get_by_role("button", name="try", exact=True).click()
    assert column(page, 6)[:-1] == list(map(str, first_tries.first().index.astype(int)))
    page.get_by_label("Could be the best").check()
    best, dots, *_ = drawn(page, "search")
    assert len(dots["x"]) == first_tries.ngroups
    latest = first_tries.first().idxmax()  # its dot stands at the end of its first seeds that ran in a row
    assert min(abs(first_tries.get_group(latest) - max(dots["x"]))) < 0.01
    assert best["y"] == sorted(best["y"], reverse=True)


def test_the_front_and_the_bound_are_drawn(visit, tmp_path):
    keys = {"metric": ["loss", "ms"], "minimize": [True, True], "require": {"ms": {"max": 2.5}}}
    folder = swept(tmp_path, settle, {"rate": [0.1, 0.2, 0.3, 0.6]}, **keys)
    report = report_on_folder(folder, None)
    page = visit(page_of(folder) + "#explore")
    assert drawn(page, "front-ms")[0]["x"] == [2, 1, 3]
    assert drawn(page, "front-ms", "plot.layout.shapes[0].x0") == 2.5
    assert (column(page, 5), column(page, 6)) == (["yes"] * 3 + [""], ["meets"] * 2 + ["misses"] * 2)
    assert front_figure(report)[1].axes[0].lines[0].get_xdata().tolist() == [1, 2, 3]
