"""The web page and the reports, in Chromium. With SCREENSHOTS set to a folder, it saves what it sees."""

import os
import shlex

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from sklearn.datasets import load_diabetes

from tests.support.nginx import Nginx, plain_location
from tests.support.servers import PATIENCE_S, Deployment, free_port
from tests.support.tables import ENDLESS, bundled, frame_of, planted

pytestmark = pytest.mark.xdist_group("browser")
expect.set_options(timeout=1000 * PATIENCE_S)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
TEST_NAMES = "--host-resolver-rules=MAP *.test 127.0.0.1"
MARKUP = "<b>x</b><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser(program):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=[*QUIET, TEST_NAMES])


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("web"), api_keys="ann:secret") as service:
        service.client.headers["Authorization"] = "Bearer secret"
        yield service


@pytest.fixture
def page(browser, keyed):
    """Fails if a script breaks, or anything is asked of another site."""
    context, faults = browser.new_context(viewport={"width": 1040, "height": 820}), []
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(error))
    page.on(
        "request", lambda request: request.url.startswith((keyed.url, "blob:", "data:")) or faults.append(request.url)
    )
    yield page
    context.close()
    assert not faults


def look(page, name):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "it scrolls sideways"
    if folder := os.environ.get("SCREENSHOTS"):
        page.wait_for_timeout(300)
        page.screenshot(path=f"{folder}/{name}.png", full_page=name != "readme")


def sign_in(page, service):
    page.goto(service.url)
    expect(page.get_by_role("alert")).to_contain_text("needs an API key")
    page.get_by_label("API key").fill("secret")
    page.get_by_text("Use this key").click()
    expect(page.get_by_role("alert")).to_be_hidden()


def choose(page, name, text):
    page.set_input_files("#file", {"name": name, "mimeType": "text/csv", "buffer": text.encode()})


@pytest.mark.parametrize("width", [1040, 360])
def test_from_a_file_to_its_report_and_back(page, keyed, width):
    page.set_viewport_size({"width": width, "height": 820})
    sign_in(page, keyed)
    choose(page, "broken.csv", "a,b,c\n1,2,x\n3,4,y\n5\n6,7,y\n")
    expect(page.get_by_role("alert")).to_contain_text("Line 4")

    frame = bundled("wine").rename(columns={"class": "cultivar"}).rename_axis("id").iloc[:, ::-1]
    choose(page, "wine.csv", frame.to_csv())
    expect(page.locator("#shape")).to_have_text("178 rows, 15 columns")
    expect(page.get_by_label("Kind of id")).to_have_value("identifier")
    page.select_option("#target", "cultivar")
    expect(page.locator("#classes")).to_contain_text("class_0 (59)")
    page.get_by_label("Use ash").uncheck()
    look(page, f"setup-{width}")
    page.click("#start")
    expect(page.frame_locator("#report").locator("h1")).to_contain_text(
        "of 14 columns. On unseen rows their accuracy is"
    )
    look(page, f"report-{width}")
    if width > 1000:
        look(page, "readme")
    with page.expect_download() as download:
        page.get_by_text("Reduced table").click()
    header = download.value.path().read_text().splitlines()[0].split(",")
    assert (header[-1], "ash" in header) == ("cultivar", False)

    page.get_by_text("All jobs").click()
    page.reload()
    page.locator("#jobs").get_by_text("wine.csv").first.click()
    expect(page.frame_locator("#report").locator("svg")).to_have_count(2)


def test_a_numeric_target_runs_and_shows_its_report(page, keyed):
    sign_in(page, keyed)
    choose(page, "diabetes.csv", load_diabetes(as_frame=True, scaled=False).frame[:200].to_csv(index=False))
    page.select_option("#target", "target")
    page.click("#start")
    report = page.frame_locator("#report")
    expect(report.locator("h1")).to_contain_text("of 10 columns. On unseen rows their R² is 0.")
    expect(report.locator(".matrix")).to_have_count(0)
    look(page, "regression")
    with page.expect_download() as download:
        page.get_by_text("Held-out predictions").click()
    assert download.value.path().read_text().startswith("row,fold,actual,predicted\n0,")


def test_watch_and_cancel(page, keyed):
    sign_in(page, keyed)
    job = keyed.submit(keyed.dataset(planted().rename(columns={"x0": MARKUP}), name=MARKUP[:3]), **ENDLESS)
    page.goto(f"{keyed.url}/#{job['id']}")
    expect(page.locator("#best")).to_contain_text(MARKUP)
    look(page, "running")
    page.get_by_text("Cancel").click()
    expect(page.locator("#status")).to_have_text("Cancelled")
    page.get_by_text("All jobs").click()
    expect(page.locator("#jobs tr").first).to_contain_text("<b>")
    expect(page.locator("img, #jobs b")).to_have_count(0)


def open_report(page, service, path):
    page.set_content(service.client.get(path).raise_for_status().text)
    expect(page.locator("img, script")).to_have_count(0)


def test_a_report_of_many_columns_and_classes_with_awkward_names(page, keyed):
    rng, labels = np.random.default_rng(0), np.arange(156) % 26
    values = rng.normal(size=(156, 20_000)).round(1)
    values[:, :60] += rng.normal(size=(26, 60))[labels].round(1) * 2
    frame = frame_of(values, [f"类别{label}" if label else MARKUP for label in labels])
    frame = frame.rename(
        columns={"x0": MARKUP, "x1": "it's\n$5$", **{f"x{at}": f"基因表达量{at}" for at in range(2, 40)}}
    )
    spec = {
        "optimizer": "random",
        "max_evaluations": 6,
        "prefilter": 150,
        "classifier": "knn",
        "always_include": [MARKUP, "it's\n$5$"],
    }
    job = keyed.submit(keyed.dataset(frame), wait=120, **spec, validation={"folds": 3})
    open_report(page, keyed, job["links"]["report"])
    expect(page.locator("h1")).to_contain_text("of 20,000 columns")
    expect(page.locator(".features")).to_contain_text(MARKUP)
    expect(page.locator(".matrix tbody tr")).to_have_count(26)
    assert page.evaluate("document.body.scrollHeight") < 4000
    look(page, "wide")
    assert keyed.client.post("/v1/jobs", content=shlex.split(page.inner_text("pre"))[-1]).json()["spec"] == job["spec"]


def test_a_comparison_report(page, keyed):
    optimizers = ["imfo", "qpaco", "random", {"label": "<img src=x> $粒子群$", "spec": {"optimizer": "pso"}}]
    dataset_ids = [keyed.dataset(bundled(name), name=name) for name in ("wine", "iris")]
    body = {
        "dataset_ids": dataset_ids,
        "optimizers": optimizers,
        "runs": 4,
        "spec": {"max_evaluations": 150, "validation": {"folds": 2}},
    }
    open_report(page, keyed, keyed.client.post("/v1/comparisons?wait=120", json=body).json()["links"]["report"])
    expect(page.locator("svg")).to_have_count(4)
    expect(page.locator("svg").first).to_contain_text("<img src=x> $粒子群$")
    expect(page.locator("h1")).to_contain_text("ranked best of 4")
    look(page, "comparison")


@pytest.fixture
def any_page(browser):
    with browser.new_context() as context:
        yield context.new_page()


def upload_from_the_page(page, url):
    page.goto(url)
    expect(page.locator("#optimizer option").first).to_be_attached()
    choose(page, "table.csv", planted().to_csv(index=False))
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
