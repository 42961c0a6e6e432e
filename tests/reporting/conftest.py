import re
import shutil

import pytest
from playwright.sync_api import Error, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
INSTALLED = {"chromium": CHROMIUM, "firefox": FIREFOX}


def where_installed(name):
    return pytest.param(name, marks=pytest.mark.skipif(not INSTALLED[name], reason=f"{name} is not installed"))


@pytest.fixture(scope="module", params=list(map(where_installed, INSTALLED)))
def browser(request):
    """Not for the whole session: while Playwright runs, so does an event loop, which Dask would take for its own."""
    with sync_playwright() as playwright:
        if request.param == "chromium":
            launched = playwright.chromium.launch(executable_path=CHROMIUM)
        else:  # this channel drives an ordinary Firefox, through WebDriver BiDi
            quiet = {"browser.download.alwaysOpenPanel": False}  # the panel would take the keyboard
            launched = playwright.firefox.launch(
                channel="moz-firefox", executable_path=FIREFOX, firefox_user_prefs=quiet
            )
            try:
                launched.new_context().close()
            except Error as error:
                pytest.skip(f"This Playwright cannot drive this Firefox: {error.message.splitlines()[0]}")
        yield launched
        launched.close()


@pytest.fixture
def visit(browser):
    """Opens a page. Afterwards, none may have logged an error or asked for anything from elsewhere."""
    pages, faults = [], []

    def open_page(url, width=1280, **options):
        own = ("data:", "blob:", re.split("[?#]", url)[0] if url.startswith("file:") else "/".join(url.split("/")[:3]))
        page = browser.new_page(viewport={"width": width, "height": 800}, **options)
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        pages.append(page)
        page.goto(url)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults
