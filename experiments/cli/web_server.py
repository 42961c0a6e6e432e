"""The Flask app behind `mlp-sweep ui`. It never writes, and no URL is taken as a file's path."""

import re
import threading
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from flask import Flask, Response, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

from experiments.cli.command_names import program
from experiments.core import shell
from experiments.core.status import ListedSweep
from experiments.reporting.html.templating import render
from experiments.reporting.live.list_query import ListQuery
from experiments.reporting.live.pages import list_page, status_page
from experiments.storage import folder_publishing
from experiments.storage.status_file import read_statuses, sweep_id_of
from experiments.storage.sweep_list import all_entries, file_inside, list_sweeps, successor
from mlpcore.errors import InputError

HOSTS = ["127.0.0.1", "localhost"]  # any other Host header is refused, to prevent DNS rebinding
HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY"}
SUGGESTED_FLAG = re.compile(r"--(factors|metric) (\S+)\.$")  # how a refusal to compare sweeps ends, if it can be waived

_drawing = threading.Lock()  # matplotlib's settings are shared by all threads


def make_app(root: Path) -> Flask:
    """The list at /, a folder's page at /sweep/NAME, a status file's at /live/RUN_ID, and /compare?sweep=A&sweep=B."""
    app = Flask(__name__, static_folder=None)
    app.config["TRUSTED_HOSTS"] = HOSTS

    def link(entry: ListedSweep) -> str:
        return url_for("live", run_id=entry.run_id) if entry.run_id else url_for("sweep", name=entry.name)

    def folder_named(name: str, entries: list[ListedSweep]) -> ListedSweep:
        return next((entry for entry in entries if not entry.run_id and entry.name == name), None) or abort(404)

    @app.get("/")
    def index() -> str:
        return list_page(str(root), list_sweeps(root), ListQuery.of(request.args), link)

    @app.get("/sweep/<name>")
    def sweep(name: str) -> ResponseReturnValue:
        entry = folder_named(name, entries := all_entries(root))
        if entry.state == "stopped" and (resumed := successor(entry, entries)):
            return redirect(link(resumed))
        if entry.state in ("finished", "report") and (saved := file_inside(root, root / name / "report.html")):
            return saved.read_bytes()
        return _drawn(root, entry, _written(root, entry))

    @app.get("/live/<run_id>")
    def live(run_id: str) -> ResponseReturnValue:
        record = next((record for record in read_statuses(root) if record.run_id == run_id), None)
        if record and record.alive:
            return status_page(record.status, "running")
        same_sweep = (entry for entry in all_entries(root) if entry.sweep_id == sweep_id_of(run_id))
        latest = next(same_sweep, None) or abort(404)
        if record and latest.run_id == run_id:
            return status_page(record.status, "stopped")
        return redirect(link(latest))

    @app.get("/compare")
    def compare() -> ResponseReturnValue:
        entries, asked = all_entries(root), request.args.to_dict(flat=False)
        chosen = [folder_named(name, entries) for name in dict.fromkeys(asked.get("sweep", []))]
        try:
            if len(chosen) < 2:
                raise InputError("Tick two or more sweeps in the list.")
            folders = tuple((entry, _written(root, entry)) for entry in chosen)
            return _compared(root, folders, tuple(asked.get("factors", [])), request.args.get("metric"))
        except InputError as error:
            values: dict[str, Any] = {"title": "These sweeps cannot be compared as they are", "text": str(error)}
            if (flag := SUGGESTED_FLAG.search(str(error))) and flag[2] not in asked.get(flag[1], []):
                query = urlencode(asked | {flag[1]: [*asked.get(flag[1], []), flag[2]]}, doseq=True)
                values["link"] = f"Compare them with --{flag[1]} {flag[2]}", f"{url_for('compare')}?{query}"
            return render("message.html", **values), 409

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
def _drawn(root: Path, entry: ListedSweep, _time: float) -> str | bytes:
    """The page of a folder that has none: one that was stopped, that failed, or that ran with report=false."""
    with _drawing:
        # These import pandas, which the list of sweeps does not need.
        from experiments.storage.folder_reader import read_sweep
        from experiments.sweeping.build_report import report_on_sweep
        from experiments.sweeping.render_report import report_files

        sweep = read_sweep(_safe_to_read(root, entry))
        if entry.state != "finished" or sweep.runs is None:
            return status_page(sweep.status(entry.name, entry.date, entry.progress), entry.state)
        return report_files(report_on_sweep(sweep, sweep.runs))["report.html"]


@lru_cache(maxsize=4)
def _compared(
    root: Path, folders: tuple[tuple[ListedSweep, float], ...], factors: tuple[str, ...], metric: str | None
) -> bytes:
    """The page that `mlp-sweep report` writes for these folders. It is made in memory."""
    with _drawing:
        from experiments.sweeping.build_report import report_on_folders
        from experiments.sweeping.render_report import figure_files

        paths = [_safe_to_read(root, entry) for entry, _ in folders]
        flags = (["--factors", ",".join(factors)] if factors else []) + (["--metric", metric] if metric else [])
        command = shell.join([*program("report"), *map(str, paths), *flags])
        return figure_files(report_on_folders(paths, list(factors), metric, None, command))["report.html"]


def _safe_to_read(root: Path, entry: ListedSweep) -> Path:
    """The entry's folder. Raises InputError if reading it would write to it, or would leave the root."""
    place = root / entry.name
    if (place / folder_publishing.READY).exists():  # reading it would finish the move
        raise InputError(f"{place} is being written. If its sweep was killed, `mlp-sweep report` mends it.")
    present = [name for name in folder_publishing.RECORD if (place / name).is_file()]
    if links := [name for name in present if not file_inside(root, place / name)]:
        raise InputError(f"{place / links[0]} is a link that leads out of {root}, so it is not served.")
    return place


def _written(root: Path, entry: ListedSweep) -> float:
    """It changes whenever the folder is published, so that a cached page is not taken for the new one."""
    return (root / entry.name).stat().st_mtime
