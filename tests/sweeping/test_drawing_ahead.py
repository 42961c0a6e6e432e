import os
import sys

import pytest

from experiments.core import forking
from experiments.sweeping import drawing_ahead
from experiments.sweeping.build_report import report_on_folder
from experiments.sweeping.render_report import figure_files

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks"),
    pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork"),
]


def test_copies_draw_the_same_files_as_the_original(sweep, monkeypatch):
    report = report_on_folder(sweep({"lr": [0.1, 0.2]}, engine="numpy").folder, None)
    expected = figure_files(report)
    for module in (forking, drawing_ahead):
        monkeypatch.setattr(module, "spare_cores", lambda: 1)
    with drawing_ahead.drawing_ahead(True) as draw:
        monkeypatch.setattr(drawing_ahead, "figure_files", None)  # so that only the copy can draw
        assert draw(report) == expected


def test_the_original_draws_if_the_copy_dies(monkeypatch):
    monkeypatch.setattr(drawing_ahead, "spare_cores", lambda: 1)
    monkeypatch.setattr(drawing_ahead, "import_plotting", lambda: os._exit(1))
    monkeypatch.setattr(drawing_ahead, "figure_files", lambda report: {"report.html": report})
    with drawing_ahead.drawing_ahead(True) as draw:
        assert draw(b"page") == {"report.html": b"page"}
