"""What the live page says while trials run, wherever they do."""

import html
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import LocalCluster

from experiments import run_sweep
from experiments.cli.web_server import make_app
from experiments.core.metric import Metric
from experiments.core.status import Progress, ShownTrial, SweepStatus, Timing
from experiments.core.trainer import TrialContext
from experiments.core.trial import Trial
from experiments.objectives.mlp.trainer import MlpTrainer
from experiments.reporting.live.curve_charts import curve_charts
from experiments.reporting.live.progress_text import time_left_text, trials_text
from experiments.storage.sweep_list import list_sweeps
from mlpcore.dataset import prepare
from tests.helpers import wait_for
from tests.hydra.conftest import command, in_hydra  # noqa: F401

GATED = """
import os, time

def train(x, seed):
    yield {{"acc": x / 4}}
    yield {{"acc": x / 2}}
    while x == 2 and seed == 1 and not os.path.exists({gate!r}):
        time.sleep(0.02)
    yield {{"acc": x + seed / 100}}
"""


@pytest.fixture
def watch(tmp_path):
    """Runs a sweep, whose trial of x=2 seed=1 waits after two steps. Gives the text of its page at that time."""
    (root := tmp_path / "results").mkdir()
    (tmp_path / "gated.py").write_text(GATED.format(gate=str(tmp_path / "open")))
    get = make_app(root).test_client().get

    def text_at_gate():
        pages = [get(f"/live/{entry.run_id}").text for entry in list_sweeps(root) if entry.run_id]
        text = " ".join(html.unescape(re.sub("<.*?>", " ", "".join(pages).partition("<main>")[2])).split())
        return re.search(r"last step x=2 seed=1 1 2 \d+ s \d+ s ago", text) and text

    def look():
        try:
            return wait_for(text_at_gate)
        finally:
            (tmp_path / "open").touch()

    def watching(sweep):
        with ThreadPoolExecutor() as threads:
            text = threads.submit(look)
            sweep({"objective": f"{tmp_path / 'gated.py'}:train", "results": root, "report": False})
        return text.result()

    return watching


def test_seeds_auto_gives_a_lower_bound_and_a_curve_beside_the_best_runs(watch):
    text = watch(lambda keys: run_sweep({"x": [1, 2]}, seeds="auto", n_jobs=1, **keys))
    assert re.search(r"4 of at least 6 trials done · (at least \d+ s left|slower)", text)
    assert "The dashed line is the best run" in text
    assert re.search("Leaders so far.* x=2 2 1 x=1 1.01 3", text)


def test_a_dask_workers_trial_shows_its_steps(watch):
    settings = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None, "silence_logs": 100}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **settings) as cluster:
        text = watch(lambda keys: run_sweep({"x": [2]}, seeds=2, scheduler=cluster.scheduler_address, **keys))
    assert " of 2 trials done" in text


def test_a_launchers_job_shows_its_steps(watch, command, tmp_path):  # noqa: F811
    text = watch(
        lambda _: command("-m objective=gated.py:train x=1,2 seeds=2 n_jobs=1 report=false hydra.output_subdir=h")
    )
    assert "3 of 4 trials done" in text
    assert (tmp_path / "results/.hydra").exists()
    assert not list(tmp_path.glob("results/.launched/*"))


def test_a_command_shows_the_lines_that_it_has_printed(watch, tmp_path):
    code = "import gated, sys\nfor step in gated.train(*map(int, sys.argv[1:])): print('acc:', step['acc'], flush=True)"
    (tmp_path / "show.py").write_text(code)
    words = [sys.executable, str(tmp_path / "show.py"), "{x}", "{seed}"]
    text = watch(
        lambda keys: run_sweep({"x": [2]}, command=words, seed=1, metric="acc", results=keys["results"], report=False)
    )
    assert "acc by step" in text


def test_the_network_reports_the_curve_that_it_stores(mnist):
    trainer = MlpTrainer(prepare(mnist.raw[:100], mnist.labels[:100], n_classes=10, val=0.2))
    trial, steps = Trial({}, {"epochs": 3, "engine": "numpy"}, 0), []
    curve = trainer.run(trial, TrialContext(report_step=steps.append)).result.curve
    assert [step["val_loss"] for step in steps] == curve["val_loss"]
    assert len(steps) == 3
    assert curve == trainer.run(trial, TrialContext()).result.curve


@pytest.mark.parametrize(
    ("progress", "timing", "said"),
    [
        (Progress(2, 6), Timing(expected_end=102, overdue_at=101), "about 2 s left"),
        (Progress(2, 6), Timing(expected_end=102, overdue_at=99), "slower than before, so the time left is not known"),
        (Progress(2, 6), Timing(expected_end=900, overdue_at=101, deadline=130), "at most 30 s left"),
        (Progress(2, None, open_ended=True), Timing(overdue_at=101, deadline=700), "at most 10 min left"),
        (Progress(0, 6), Timing(), ""),
    ],
)
def test_the_time_left_is_given_only_while_it_holds(progress, timing, said):
    assert time_left_text(progress, timing, now=100) == said


def test_a_finished_sweep_says_what_max_time_left_out():
    assert trials_text(Progress(4, 6), "finished") == "4 trials; max_time left out 2 more"


def test_a_loss_that_blows_up_does_not_flatten_the_other_curves():
    curves = [[(1, 3.0), (2, 2.0), (3, 1.0)], [(1, 1e9), (2, float("inf")), (3, float("nan"))]]
    running = [ShownTrial("t", colour, 0, 0, 3, {"loss": curve}) for colour, curve in enumerate(curves)]
    (chart,) = curve_charts(SweepStatus("", None, 0, metric=Metric("acc", "acc"), running=running))
    assert [tick.label for tick in chart.y_ticks] == ["1", "1.5", "2", "2.5", "3", "3.5"]
    assert [line.points for line in chart.lines] == ["33.33,20.00 66.67,60.00 100.0,100.00", "33.33,0.00"]
    assert chart.is_cut
