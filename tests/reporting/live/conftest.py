"""The server that the tests share."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect
from werkzeug import serving

from experiments import ui
from experiments.sweeping import heartbeat
from tests.helpers import wait_for

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def address(root):
    """That of `mlp-sweep ui`, which runs in a thread."""
    servers, make_server = [], serving.make_server
    with ThreadPoolExecutor() as threads:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "argv", ["ui", str(root), "--port", "0"])
            patch.setattr(serving, "make_server", lambda *a, **k: servers.append(make_server(*a, **k)) or servers[0])
            threads.submit(ui.main)
            host, port = wait_for(lambda: servers)[0].socket.getsockname()
        try:
            assert host == "127.0.0.1"
            yield f"http://{host}:{port}/"
        finally:
            servers[0].shutdown()


@pytest.fixture(autouse=True)
def quick_heartbeat(monkeypatch):
    monkeypatch.setattr(heartbeat, "PAUSE_SECONDS", 0.1)
    monkeypatch.setattr(heartbeat, "PAUSE_RATIO", 0)
