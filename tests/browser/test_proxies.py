"""The page and /docs behind nginx."""

import pytest
from playwright.sync_api import expect

from tests.browser.steps import choose
from tests.support.nginx import Nginx, plain_location
from tests.support.servers import Deployment, free_port
from tests.support.tables import planted

pytestmark = pytest.mark.xdist_group("browser")


@pytest.fixture
def any_page(chromium):
    with chromium.new_context() as context:
        yield context.new_page()


def upload_from_the_page(page, url):
    page.goto(url)
    choose(page, "table.csv", planted())
    expect(page.locator("#shape")).to_have_text("160 rows, 11 columns")


def status_of_a_post(page, url):
    """The answer to a script in the open page, which may not be allowed to read it."""
    with page.expect_response(url) as answered:
        page.evaluate(
            "([url, body]) => void fetch(url, {method: 'POST', mode: 'no-cors', body})", [url, planted().to_csv()]
        )
    return answered.value.status


def test_the_page_and_docs_need_no_setting_behind_a_plain_proxy(any_page, embedded, program, tmp_path):
    with Nginx(program("nginx"), tmp_path, free_port(), plain_location(embedded)) as proxy:
        upload_from_the_page(any_page, f"{proxy.url}/swarmsift")

        any_page.get_by_role("link", name="API").click()
        any_page.get_by_text("/healthz").click()
        any_page.get_by_text("Try it out").click()
        with any_page.expect_response("**/healthz") as answered:
            any_page.get_by_text("Execute").click()
        assert (answered.value.url, answered.value.status) == (f"{proxy.url}/swarmsift/healthz", 200)

        any_page.goto(f"http://localhost:{proxy.port}/other-site")
        assert status_of_a_post(any_page, f"{proxy.url}/swarmsift/v1/datasets") == 403


def test_over_plain_http_only_the_public_name_may_post(any_page, program, tmp_path):
    port = free_port()
    public_url = f"http://tools.test:{port}/swarmsift"
    with (
        Deployment(tmp_path, slots=0, public_url=public_url) as service,
        Nginx(program("nginx"), tmp_path, port, plain_location(service)),
    ):
        upload_from_the_page(any_page, public_url)

        any_page.goto(f"http://rebound.test:{port}/other-site")
        assert status_of_a_post(any_page, f"http://rebound.test:{port}/swarmsift/v1/datasets") == 403
        assert status_of_a_post(any_page, f"{public_url}/v1/datasets") == 403
