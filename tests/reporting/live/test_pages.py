"""`history`, and `ui` beside real sweeps."""

import json
import os
import re
import shutil
import socket
import sys
import time

import pytest
from playwright.sync_api import expect

from experiments import history, run_sweep, ui
from experiments.cli.web_server import make_app
from experiments.core.status import Progress, SweepStatus
from experiments.storage import folder_publishing
from experiments.storage.status_file import STALE_SECONDS, StatusFile
from experiments.storage.sweep_list import list_sweeps
from experiments.sweeping.build_report import report_on_folders
from experiments.sweeping.render_report import table_files
from mlpcore.errors import InputError
from tests.helpers import ROOT, start, wait_for

MARKUP = "<img src=x onerror=alert(1)>"
LONG_NAME = "a_name_of_thirty_seven_characters_xyz"
GATED = f"""
import os, time

def train(lr, seed):
    for step in (1, 2, 3):
        while not os.path.exists(f"go-{{lr}}-{{step}}"):
            time.sleep(0.02)
        if lr == 2 and seed == 0:
            print("\\x1b[31m{MARKUP}\\x1b[0m")
            raise ValueError("no luck")
        yield {{"acc": lr * step + seed / 10}}
"""
KEYS = {"n_jobs": 1, "seeds": 2, "report": False}


def fail(lr):
    raise ValueError(MARKUP)


def interrupt(lr, seed):
    if lr == int(os.environ.get("INTERRUPT_AT", "2")):
        raise KeyboardInterrupt
    return 0.5 + seed


def plateau(x, seed, method=0):
    if x > 3:
        print(f"log of {x}")
        raise KeyError("rare") if x == 15 and seed else MemoryError(f"tried {x * 1.5} GB")
    return min(x, 2) + method + seed / 10


def snapshot(root):
    return {path: path.stat().st_mtime_ns for path in (root, *root.rglob("*"))}


def words(text):
    return " ".join(text.split())


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """A sweep in each state, one of the first release, and the report on two."""
    root = shutil.copytree(ROOT / "tests/fixtures/format1", tmp_path_factory.mktemp("past") / "results")
    keys = KEYS | {"results": root}
    run_sweep({"lr": [1]}, objective=fail, name="<b>&failed", **keys)
    with pytest.raises(KeyboardInterrupt):
        run_sweep({"lr": [1, 2, 3]}, objective=interrupt, name="halted", **keys)
    run_sweep({"x": [1, 2, 3]}, objective=plateau, name="tie", **keys)
    run_sweep({"x": [0, *range(4, 16)]}, objective=plateau, name=LONG_NAME, **keys)
    run_sweep({"x": [1, 2], "method": [0, 1]}, objective=plateau, compare="method", name="methods", **keys)
    both = report_on_folders([root / "tie", root / LONG_NAME], [], None, None, "mlp-sweep report tie long")
    folder_publishing.publish(root / "tie+long", table_files(both) | {"report.html": b"The report on both"})
    shutil.copytree(root / "sweep", root / "2020-01-02_03-04-05")
    (shutil.copytree(root / "sweep", root / "torn") / "config.yaml").write_text("format: [")
    (root / "link").symlink_to(shutil.copytree(root / "sweep", root.parent / "outside"))
    return root


def test_history_says_what_each_sweeps_page_says(root, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["history", str(root)])
    history.main()
    lines = list(map(words, capsys.readouterr().out.splitlines()))
    assert lines[0].startswith("2020-01-02_03-04-05 2020-01-02 03:04 finished lr=0.2 act=tanh: 100.0% validation acc")
    assert lines[1].startswith("run_sweep({'lr': [0.01, 0.2]")
    said = {line.split()[0]: line.split(" ", 3)[-1] for line in lines}
    assert said["halted"] == "stopped lr=1: 1 score (provisional) · 2 trials done, 4 left"
    assert said["tie"] == "finished x=2: 2.05 score (ties with 1 other)"
    assert said[LONG_NAME] == "finished x=0: 0.05 score · 24 of 26 failed"
    assert said["methods"].startswith("finished Best: method=1, with")
    assert said["tie+long"].startswith("report Best: x=2, with score 2.0. Rows 1 and 2 tie.")
    assert "mlp-sweep report tie long" in lines
    assert (said["<b>&failed"], said["torn"]) == ("failed 2 of 2 failed", "unreadable")
    assert "link" not in said
    assert not list(root.glob(".*"))


def test_the_server_only_reads_and_stays_inside_its_root(root):
    before, get = snapshot(root.parent), make_app(root).test_client().get
    listed = get("/").text
    assert "&lt;b&gt;&amp;failed" in listed
    assert 'href="/sweep/halted"' in listed
    assert "Findings" in get("/sweep/sweep").text
    assert get("/sweep/tie+long").text == "The report on both"
    stopped = get("/sweep/halted").text.partition("<main>")[2]
    assert "provisional" in stopped
    assert "2 trials done, 4 left" in stopped
    assert "Winner" not in stopped
    assert "Verdicts" not in stopped
    failed = get("/sweep/%3Cb%3E&failed").text
    assert "Traceback" in failed
    assert "&lt;img src=x" in failed
    assert MARKUP not in failed
    assert get("/sweep/torn").status_code == 409
    for address in ("/sweep/link", "/sweep/..", "/sweep/..%2Foutside", "/trials.db", "/live/*", "/sweep/trials.db"):
        assert get(address).status_code == 404
    assert get("/compare?sweep=sweep&sweep=../outside").status_code == 404
    assert "two or more" in get("/compare?sweep=tie&sweep=tie").text
    assert (
        'href="/compare?sweep=tie&amp;sweep=halted&amp;factors=objective"'
        in get("/compare?sweep=tie&sweep=halted").text
    )
    assert get("/", headers={"Host": "elsewhere.example"}).status_code == 400
    assert snapshot(root.parent) == before


def test_the_list_is_searched_and_sorted_and_ticked_sweeps_are_compared(address, root, visit):
    before, page = snapshot(root.parent), visit(address, width=390)
    names, row = page.locator("#sweeps a:visible"), page.locator("#sweeps li", has_text="24 of 26 failed")
    expect(row.locator(".tag")).to_have_class("tag partly")
    assert row.locator("code").evaluate("code => code.scrollHeight <= code.clientHeight && code.clientWidth > 300")
    page.get_by_label("Search").fill("PLATEAU seeds=2")
    page.get_by_label("Sort by").select_option("score")
    expect(names).to_have_text(["tie", LONG_NAME, "methods"])
    expect(visit(page.url, java_script_enabled=False).locator("#sweeps a:visible")).to_have_count(3)

    page.get_by_label("Compare tie").check()
    expect(page.locator("#compare button")).to_be_disabled()
    page.get_by_label("Search").fill("")
    page.get_by_label("State").select_option("stopped")
    expect(names).to_have_text(["tie", "halted"])  # a ticked row stays
    page.get_by_label("State").select_option("finished")
    page.get_by_label(f"Compare {LONG_NAME}").check()
    page.get_by_role("button", name="Compare 2 sweeps").click()
    expect(page.locator("#findings")).to_contain_text(f"32 trials from tie and {LONG_NAME}, of which 24 failed")
    causes = page.locator(".failure")
    expect(causes.locator("> summary")).to_have_text(
        ["23 trials MemoryError: tried 6.0 GB", "x=15 seed=1 KeyError: 'rare'"]
    )
    expect(causes.last).to_contain_text("log of 15")  # it is the 24th failure
    assert snapshot(root.parent) == before


def test_a_refresh_keeps_the_focus_and_selected_text_while_rows_move(address, root, visit):
    file, page = StatusFile(root, "id"), visit(address + "?sort=failures")
    try:
        file.write(SweepStatus("a command", "mover", 0, Progress(1, 99)))
        row = page.locator("#sweeps li", has_text="mover")
        row.get_by_role("link").focus()
        row.locator(".state small").select_text()
        file.write(SweepStatus("a command", "mover", 0, Progress(50, 99, n_failed=50)))
        expect(page.locator("#sweeps li").first).to_contain_text("50 of 50 failed")
        assert words(page.evaluate("getSelection().toString()")) == "1 of 99 trials done"
        page.evaluate("getSelection().removeAllRanges()")
        row.get_by_role("link").focus()
        file.write(SweepStatus("a command", "mover", 0, Progress(60, 99, n_failed=1)))
        expect(row).to_contain_text("60 of 99 trials done")
        expect(row.get_by_role("link")).to_be_focused()
        assert row.locator("progress").get_attribute("value") == "0.606"
    finally:
        file.remove()


@pytest.mark.parametrize("name", [None, "named"])
def test_a_sweep_that_is_interrupted_and_resumed_is_always_one_row(name, tmp_path, monkeypatch):
    get, keys = make_app(tmp_path).test_client().get, KEYS | {"results": tmp_path, "objective": interrupt, "name": name}
    addresses = []
    for lr, said in ((1, "0 trials done, 6 left"), (2, "2 trials done, 4 left"), (3, "4 trials done, 2 left")):
        monkeypatch.setenv("INTERRUPT_AT", str(lr))
        with pytest.raises(KeyboardInterrupt):
            run_sweep({"lr": [1, 2, 3]}, **keys, keep_going=lr == 2)
        assert [entry.state for entry in list_sweeps(tmp_path)] == ["stopped"]
        addresses += re.findall(r'href="(/\w+/.*?)"', get("/").text)
        assert all(said in get(address, follow_redirects=True).text for address in addresses)
    monkeypatch.setenv("INTERRUPT_AT", "0")
    folder = run_sweep({"lr": [1, 2, 3]}, **keys).folder
    assert [(entry.name, entry.state) for entry in list_sweeps(tmp_path)] == [(folder.name, "finished")]
    assert get(addresses[0]).location == f"/sweep/{folder.name}"
    assert not list(tmp_path.glob(".*"))


def test_another_sweep_does_not_hide_a_stopped_one(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run_sweep({"lr": [1, 2]}, objective=interrupt, results=tmp_path, **KEYS)
    run_sweep({"lr": [1, 3]}, objective=interrupt, results=tmp_path, **KEYS)
    assert [entry.state for entry in list_sweeps(tmp_path)] == ["finished", "stopped"]


def test_a_sweep_on_another_machine_is_running_until_it_falls_silent(tmp_path):
    file = StatusFile(tmp_path, "id")
    file.process["host"] += "-other"
    file.write(SweepStatus("a command", "far", time.time()))
    assert [entry.state for entry in list_sweeps(tmp_path)] == ["running"]
    os.utime(file.path, (0, time.time() - STALE_SECONDS - 1))
    assert [entry.state for entry in list_sweeps(tmp_path)] == ["stopped"]


def test_the_status_file_of_an_earlier_release_is_read(tmp_path):
    status = {"command": "c", "name": None, "started": 0, "done": 2, "total": 6, "open_ended": False, "n_failed": 1}
    status |= {"metric": {"name": "s", "title": "s"}, "leaders": [["x=1", 3, 1, [3]]], "failures": [["x=2", "E", ""]]}
    process = {"host": "gone", "pid": 1, "born": 0}
    (tmp_path / ".running-a-b.json").write_text(json.dumps({"process": process, "standing": status}))
    assert [(entry.best, entry.progress) for entry in list_sweeps(tmp_path)] == [("x=1", Progress(2, 6, n_failed=1))]


def test_a_port_in_use_and_a_missing_root_are_explained(root, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setattr(sys, "argv", ["ui", str(root), "--port", str(taken.getsockname()[1])])
        with pytest.raises(InputError, match="--port 0"):
            ui.main()
    monkeypatch.setattr(sys, "argv", ["ui", str(root / "sweep")])
    with pytest.raises(InputError, match="one sweep's folder"):
        ui.main()


def test_the_page_follows_a_real_sweep_through_a_kill_to_its_findings(address, root, visit, tmp_path, monkeypatch):
    def let_through(lr, *steps):
        for step in steps:
            (tmp_path / f"go-{lr}-{step}").touch()

    (tmp_path / "gated.py").write_text(GATED)
    page = visit(address)
    keys = ("objective=gated.py:train", "lr=1,2,3", "seeds=2", "n_jobs=2", "report=false", f"results={root}")
    sweep = start("sweep", "-m", *keys, cwd=tmp_path)
    page.get_by_role("link", name="(no name)").click(timeout=60_000)
    expect(page.locator("#progress")).to_contain_text("0 of 6 trials done")
    let_through(1, 1, 2)
    cells = page.locator("#running tbody tr", has_text="seed=1").locator("td")
    expect(cells).to_have_text(["lr=1 seed=1", "2.1", "2", re.compile(r"\d+ s"), re.compile(r"\d+ s ago")])
    curve = page.locator("#running g", has_text="lr=1 seed=0").locator("polyline")
    expect(curve).to_have_attribute("points", "50.0,100.00 100.0,33.33")  # 1 and 2, on an axis from 1 to 2.5
    let_through(1, 3)
    let_through(2, 1, 2, 3)
    page.locator(".failure summary", has_text="no luck").click()
    expect(page.locator("#leaders")).to_contain_text(re.compile(r"provisional.*lr=2\s+6\.1.*lr=1\s+3\.05", re.DOTALL))

    sweep.kill()
    expect(page.locator("#progress")).to_contain_text("4 trials done, 2 left")
    assert page.locator(".failure[open] pre").inner_text().startswith(f"{MARKUP}\nTraceback")

    let_through(3, 1, 2, 3)
    monkeypatch.chdir(tmp_path)
    folder = run_sweep({"lr": [1, 2, 3]}, objective="gated.py:train", results=root, **KEYS).folder
    (folder / "report.html").write_text("<link rel=icon href=data:,>Its report")
    wait_for(lambda: page.wait_for_timeout(50) or page.url.endswith(folder.name))
    assert [entry.state for entry in list_sweeps(root) if "gated" in entry.command] == ["finished"]
    assert not list(root.glob(".*"))
