import shutil

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: while Playwright runs, so does an event loop, which Dask would take for its own."""
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser):
    """Opens a page. Afterwards, none may have logged an error or asked for anything from elsewhere."""
    pages, faults = [], []

    def open_page(url, width=1280, **options):
        own = ("data:", "blob:", url if url.startswith("file:") else "/".join(url.split("/")[:3]))
        page = browser.new_page(viewport={"width": width, "height": 800}, **options)
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", faults.append)
        pages.append(page)
        page.goto(url)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults
