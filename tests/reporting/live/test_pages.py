"""`history`, and `ui` beside real sweeps."""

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
from experiments.core.status import SweepStatus
from experiments.storage.status_file import STALE_SECONDS, StatusFile
from experiments.storage.sweep_list import list_sweeps
from mlpcore.errors import InputError
from tests.helpers import ROOT, finish, start, wait_for

MARKUP = "<img src=x onerror=alert(1)>"
GATED = f'''
import os, time

def train(lr, seed):
    """Each trial waits for a file of its own."""
    while not os.path.exists(f"go-{{lr}}"):
        time.sleep(0.02)
    if lr == 2 and seed == 0:
        print("{MARKUP}")
        raise ValueError("no luck")
    return lr + seed / 10
'''
expect.set_options(timeout=60_000)


def fail(lr):
    raise ValueError(MARKUP)


def interrupt(lr, seed):
    if lr == 2:
        raise KeyboardInterrupt
    return 0.5 + seed


def snapshot(root):
    return {path: path.stat().st_mtime_ns for path in (root, *root.rglob("*"))}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """A sweep in each state, and one of the first release."""
    root = shutil.copytree(ROOT / "tests/fixtures/format1", tmp_path_factory.mktemp("past") / "results")
    keys = {"results": root, "n_jobs": 1, "seeds": 2, "report": False}
    run_sweep({"lr": [1]}, objective=fail, name="<b>&failed", **keys)
    with pytest.raises(KeyboardInterrupt):
        run_sweep({"lr": [1, 2]}, objective=interrupt, name="halted", **keys)
    shutil.copytree(root / "sweep", root / "2020-01-02_03-04-05")
    (shutil.copytree(root / "sweep", root / "torn") / "config.yaml").write_text("format: [")
    (root / "link").symlink_to(shutil.copytree(root / "sweep", root.parent / "outside"))
    return root


def test_history_lists_every_state_and_the_first_release(root, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["history", str(root)])
    history.main()
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[0] == "2020-01-02_03-04-05 2020-01-02 03:04 finished lr=0.2 act=tanh: 100.0% validation accuracy"
    assert lines[1].startswith("run_sweep({'lr': [0.01, 0.2]")
    assert any(line.endswith("stopped lr=1: 1 score (provisional)") for line in lines)
    states = {entry.name: entry.state for entry in list_sweeps(root) if entry.name[0] != "2"}
    assert states == {"sweep": "finished", "<b>&failed": "failed", "halted": "stopped", "torn": "unreadable"}
    assert not list(root.glob(".*"))


def test_the_server_only_reads_and_stays_inside_its_root(root):
    before, get = snapshot(root), make_app(root).test_client().get
    listed = get("/").text
    assert "&lt;b&gt;&amp;failed" in listed
    assert 'href="/sweep/halted"' in listed
    assert "Findings" in get("/sweep/sweep").text
    stopped = get("/sweep/halted").text.partition("<main>")[2]
    assert "provisional" in stopped
    assert "Winner" not in stopped
    assert "Verdicts" not in stopped
    failed = get("/sweep/%3Cb%3E&failed").text
    assert "Traceback" in failed
    assert "&lt;img src=x" in failed
    assert MARKUP not in failed
    assert get("/sweep/torn").status_code == 409
    for address in ("/sweep/link", "/sweep/..", "/sweep/..%2Foutside", "/trials.db", "/live/*", "/sweep/trials.db"):
        assert get(address).status_code == 404
    assert get("/", headers={"Host": "elsewhere.example"}).status_code == 400
    assert snapshot(root) == before


def test_a_sweep_on_another_machine_is_running_until_it_falls_silent(tmp_path):
    file = StatusFile(tmp_path, "a command")
    file.process["host"] += "-other"
    file.write(SweepStatus("a command", "far", time.time()))
    assert [entry.state for entry in list_sweeps(tmp_path)] == ["running"]
    os.utime(file.path, (0, time.time() - STALE_SECONDS - 1))
    assert [entry.state for entry in list_sweeps(tmp_path)] == ["stopped"]


def test_a_port_in_use_and_a_missing_root_are_explained(root, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setattr(sys, "argv", ["ui", str(root), "--port", str(taken.getsockname()[1])])
        with pytest.raises(InputError, match="--port 0"):
            ui.main()
    monkeypatch.setattr(sys, "argv", ["ui", str(root / "sweep")])
    with pytest.raises(InputError, match="one sweep's folder"):
        ui.main()


@pytest.fixture
def started(tmp_path):
    processes = []

    def launch(*arguments):
        processes.append(start(*arguments, cwd=tmp_path))
        return processes[-1]

    yield launch
    for process in processes:
        process.kill()
        process.communicate()


def test_the_page_follows_a_real_sweep_through_a_kill_to_its_findings(started, visit, tmp_path):
    (tmp_path / "gated.py").write_text(GATED)
    (root := tmp_path / "results").mkdir()
    address = re.search(r"http://127\.0\.0\.1:\d+/", started("ui", "--port", 0).stdout.readline())[0]
    arguments = ("sweep", "-m", "objective=gated.py:train", "lr=1,2,3", "seeds=2", "n_jobs=1")
    page, sweep = visit(address), started(*arguments)
    wait_for(lambda: list_sweeps(root))
    assert visit(address, java_script_enabled=False).locator("#sweeps .tag").inner_text() == "running"

    page.get_by_role("link", name="(no name)").click()
    expect(page.locator("#progress")).to_contain_text("0 of 6 trials done")
    (tmp_path / "go-1").touch()
    expect(page.locator("#progress")).to_contain_text(re.compile(r"2\s+of 6\s+trials done\s+· about \d+ (s|min) left"))
    expect(page.locator("#leaders")).to_contain_text(re.compile(r"provisional.*lr=1\s+1\.05\s+2", re.DOTALL))
    (tmp_path / "go-2").touch()
    page.locator(".failure summary", has_text="no luck").click()
    expect(page.locator("#leaders tbody tr").first).to_contain_text("lr=2")

    sweep.kill()
    expect(page.locator("#state")).to_have_text("stopped")
    assert MARKUP in page.locator(".failure[open] pre").inner_text()

    (tmp_path / "go-3").touch()
    finish(started(*arguments), status=1)  # for the trial that fails
    expect(page.locator("#findings")).to_contain_text("lr=3")
    assert [entry.state for entry in list_sweeps(root)] == ["finished"]
    assert not list(root.glob(".*"))
