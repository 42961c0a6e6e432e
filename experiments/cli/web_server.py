"""The Flask app behind `mlp-sweep ui`. It never writes, and no URL is taken as a file's path."""

import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from flask import Flask, Response, abort, redirect, url_for
from flask.typing import ResponseReturnValue

from experiments.core.status import ListedSweep
from experiments.reporting.html.templating import render
from experiments.reporting.live.pages import list_page, status_page
from experiments.storage import folder_publishing
from experiments.storage.status_file import command_digest, read_statuses
from experiments.storage.sweep_list import file_inside, list_sweeps
from mlpcore.errors import InputError

HOSTS = ["127.0.0.1", "localhost"]  # any other Host header is refused, to prevent DNS rebinding
HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY"}

_drawing = threading.Lock()  # matplotlib's settings are shared by all threads


def make_app(root: Path) -> Flask:
    """The list at /, a folder's page at /sweep/NAME, and a running or killed sweep's at /live/RUN_ID."""
    app = Flask(__name__, static_folder=None)
    app.config["TRUSTED_HOSTS"] = HOSTS

    def link(entry: ListedSweep) -> str:
        return url_for("live", run_id=entry.run_id) if entry.run_id else url_for("sweep", name=entry.name)

    def newest_folder(wanted: Callable[[ListedSweep], bool]) -> ListedSweep:
        return next((entry for entry in list_sweeps(root) if not entry.run_id and wanted(entry)), None) or abort(404)

    @app.get("/")
    def index() -> str:
        return list_page(str(root), list_sweeps(root), link)

    @app.get("/sweep/<name>")
    def sweep(name: str) -> str | bytes:
        entry = newest_folder(lambda entry: entry.name == name)
        if entry.state == "finished" and (saved := file_inside(root, root / entry.name / "report.html")):
            return saved.read_bytes()
        return _drawn(root, entry, (root / entry.name / "config.yaml").stat().st_mtime)

    @app.get("/live/<run_id>")
    def live(run_id: str) -> ResponseReturnValue:
        command = run_id.partition("-")[0]
        runs = {record.run_id: record for record in read_statuses(root) if record.run_id.startswith(f"{command}-")}
        if record := runs.get(run_id) or next(iter(runs.values()), None):  # a killed sweep may have been resumed
            return status_page(record.status, "running" if record.alive else "stopped")
        return redirect(link(newest_folder(lambda entry: command_digest(entry.command) == command)))

    @app.errorhandler(404)
    def missing(_: Exception) -> tuple[str, int]:
        text = "It may have been removed, or have ended before it had any results."
        return render("message.html", title="There is no such sweep", text=text), 404

    @app.errorhandler(InputError)
    @app.errorhandler(OSError)
    def unreadable(error: Exception) -> tuple[str, int]:
        return render("message.html", title="This sweep cannot be shown", text=str(error)), 409

    @app.after_request
    def guard(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    return app


@lru_cache(maxsize=8)
def _drawn(root: Path, entry: ListedSweep, _written: float) -> str | bytes:
    """The page of a folder that has none: one that was stopped, that failed, or that ran with report=false."""
    with _drawing:
        # These import pandas, which the list of sweeps does not need.
        from experiments.storage.folder_reader import read_sweep
        from experiments.sweeping.build_report import report_on_sweep
        from experiments.sweeping.render_report import report_files

        place = root / entry.name
        if (place / folder_publishing.READY).exists():  # reading it would finish the move, and that is writing
            raise InputError(f"{place} is being written. If its sweep was killed, `mlp-sweep report` mends it.")
        present = [name for name in folder_publishing.RECORD if (place / name).is_file()]
        if links := [name for name in present if not file_inside(root, place / name)]:
            raise InputError(f"{place / links[0]} is a link that leads out of {root}, so it is not served.")
        sweep = read_sweep(place)
        if entry.state != "finished" or sweep.runs is None:
            return status_page(sweep.status(entry.name, entry.date), entry.state)
        return report_files(report_on_sweep(sweep, sweep.runs))["report.html"]
