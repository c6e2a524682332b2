"""Reports on the screen and on paper."""

import json
import shlex

import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn.datasets import load_diabetes

from tests.browser.steps import MARKUP, look
from tests.support.servers import PATIENCE_S
from tests.support.tables import bundled, frame_of

pytestmark = pytest.mark.xdist_group("browser")
A4_WIDTH = 703  # in CSS pixels, within the page's margins
PREFIX = "particle swarm with a very large population and "
# Whatever is cut off by the paper's edge, or by a box that scrolls.
CLIPPED = """[...document.querySelectorAll('body *:not(svg *)')]
    .filter(one => one.getBoundingClientRect().right > innerWidth + 1
        || (getComputedStyle(one).overflowY !== 'visible' && one.scrollHeight > one.clientHeight + 1))
    .map(one => one.outerHTML.slice(0, 80))"""
OUTSIDE_THEIR_CHART = """[...document.querySelectorAll('svg text')].filter(one => {
    const [text, chart] = [one, one.closest('svg')].map(each => each.getBoundingClientRect());
    return text.left < chart.left - 1 || text.right > chart.right + 1;
}).map(one => one.textContent)"""


@pytest.fixture(scope="module")
def client(keyed):
    keyed.client.headers["Authorization"] = "Bearer key98"
    return keyed


@pytest.fixture(scope="module")
def wide_report(client):
    rng, labels = np.random.default_rng(0), np.arange(240) % 40
    values = rng.normal(size=(240, 2000)).round(1)
    values[:, :60] += rng.normal(size=(40, 60))[labels].round(1) * 2
    frame = frame_of(values, [f"很长很长很长很长很长很长的类别{label}" if label else MARKUP for label in labels])
    frame = frame.rename(
        columns={"x0": MARKUP, "x1": "it's\n$5$", **{f"x{at}": f"基因表达量{at}" for at in range(2, 40)}}
    )
    spec = {"optimizer": "random", "max_evaluations": 6, "prefilter": 150, "classifier": "knn"}
    spec |= {"always_include": [MARKUP, "it's\n$5$"], "validation": {"folds": 3}}
    job = client.submit(client.dataset(frame), wait=PATIENCE_S, **spec)
    return job, client.client.get(job["links"]["report"]).text


@pytest.fixture(scope="module")
def regression_report(client):
    dataset_id = client.dataset(load_diabetes(as_frame=True, scaled=False).frame[:200], target="target")
    job = client.submit(dataset_id, wait=PATIENCE_S, classifier="linear", validation={"test_size": 0.3})
    return client.client.get(job["links"]["report"]).text


@pytest.fixture(scope="module")
def comparison_report(client):
    labels = ["<img src=x> $粒子群$", PREFIX + "inertia", PREFIX + "no inertia"]
    body = {
        "dataset_ids": [client.dataset(bundled(name), name=name) for name in ("wine", "iris")],
        "optimizers": [
            "random",
            *({"label": label, "spec": {"optimizer": "pso", "population": 5 + at}} for at, label in enumerate(labels)),
        ],
        "runs": 4,
        "spec": {"max_evaluations": 40, "validation": {"folds": 2}},
    }
    comparison = client.client.post(f"/v1/comparisons?wait={PATIENCE_S}", json=body).json()
    return client.client.get(comparison["links"]["report"]).text


def show(page, report, name):
    page.set_content(report)
    expect(page.locator("img, script")).to_have_count(0)
    assert page.evaluate(OUTSIDE_THEIR_CHART) == []
    look(page, name)


def test_many_columns_and_classes_with_awkward_names(page, keyed, wide_report):
    job, report = wide_report
    show(page, report, "wide")
    expect(page.locator("h1")).to_contain_text("of 2,000 columns")
    expect(page.locator(".features .kept")).to_have_count(len(job["result"]["features"]["selected"]))
    expect(page.locator(".features")).to_contain_text(MARKUP)
    expect(page.locator(".matrix .label").nth(10)).to_have_text("很长很长很长很长很长很长的类别10")
    words = shlex.split(page.inner_text("pre"))
    assert (words[1], "Authorization" in words[3]) == (f"{keyed.url}/v1/jobs?wait=600", True)
    assert json.loads(words[-1])["always_include"] == job["spec"]["always_include"]


def test_a_regression_with_a_holdout(page, regression_report):
    show(page, regression_report, "regression")
    expect(page.locator("h1")).to_contain_text("of 10 columns. On unseen rows their R² is 0.")
    expect(page.get_by_text("Predicted against actual")).to_be_visible()
    expect(page.locator(".matrix")).to_have_count(0)
    expect(page.get_by_text("How often")).to_have_count(0)


def test_a_comparison_with_long_labels(page, comparison_report):
    show(page, comparison_report, "comparison")
    expect(page.locator("svg").first).to_contain_text("<img src=x> $粒子群$")
    expect(page.locator("svg").first).to_contain_text("no inertia")
    expect(page.locator(".legend").first).to_contain_text(PREFIX + "no inertia")
    expect(page.locator(".pairs tbody tr")).to_have_count(6)


def test_on_a4_nothing_is_lost(chromium, wide_report, comparison_report, tmp_path):
    with chromium.new_context(viewport={"width": A4_WIDTH, "height": 1000}) as context:
        page = context.new_page()
        page.emulate_media(media="print")
        for report in (comparison_report, wide_report[1]):
            page.set_content(report)
            assert page.evaluate(CLIPPED) == []
        expect(page.locator(".matrix td").first).to_have_css("print-color-adjust", "exact")
        expect(page.locator("details")).to_have_count(0)
