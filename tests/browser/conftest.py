import itertools

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.servers import PATIENCE_S, Deployment

expect.set_options(timeout=1000 * PATIENCE_S)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
TEST_NAMES = "--host-resolver-rules=MAP *.test 127.0.0.1"
KEYS = [f"key{number}" for number in range(100)]
unused_keys = itertools.cycle(KEYS)


@pytest.fixture(scope="package")
def playwright():
    """It keeps an event loop running in this thread, so it must end before any test that starts one."""
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="package")
def chromium(playwright, program):
    return playwright.chromium.launch(executable_path=program("chromium"), args=[*QUIET, TEST_NAMES])


@pytest.fixture(scope="package")
def firefox(playwright, program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("downloads")
    browser = playwright.firefox.launch(
        channel="moz-firefox", executable_path=program("firefox-esr"), downloads_path=folder
    )
    browser.downloads = folder
    return browser


@pytest.fixture(scope="package")
def keyed(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("web"), api_keys=",".join(f"{key}:{key}" for key in KEYS)) as service:
        yield service


@pytest.fixture
def owner(keyed):
    """The service, for an owner who has nothing yet."""
    keyed.key = next(unused_keys)
    keyed.client.headers["Authorization"] = f"Bearer {keyed.key}"
    return keyed


@pytest.fixture(params=["chromium", "firefox"])
def page(request, keyed):
    """Fails if a script breaks, or anything is asked of another site."""
    context, faults = request.getfixturevalue(request.param).new_context(viewport={"width": 1040, "height": 820}), []
    page = context.new_page()
    page.set_default_timeout(1000 * PATIENCE_S)
    page.on("dialog", lambda dialog: dialog.accept())
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda sent: sent.url.startswith((keyed.url, "blob:", "data:")) or faults.append(sent.url))
    yield page
    context.close()
    assert not faults
