"""The forms of /docs work as they first appear."""

import json

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.steps import choose, look, retype
from tests.support.servers import PATIENCE_S
from tests.support.tables import QUICK, planted

pytestmark = pytest.mark.xdist_group("browser")
TABLE = planted(60, 2).set_axis(["radius", "texture", "class"], axis=1)


def opened(page, operation):
    block = page.locator(f"[id$='-{operation}']")
    block.locator(".opblock-summary-control").click()
    block.get_by_text("Try it out").click()
    return block


def executed(page, block):
    if (clear := block.get_by_text("Clear", exact=True)).count():
        clear.click()
    with page.expect_response(lambda answer: answer.request.method == "POST") as answered:
        block.get_by_text("Execute").click()
    expect(block.locator(".live-responses-table")).to_be_visible()
    assert answered.value.ok, block.locator(".live-responses-table").inner_text()
    return json.loads(block.locator(".live-responses-table .highlight-code code").first.text_content())


def with_file(page, operation, table):
    block = opened(page, operation)
    expect(block.locator("[data-param-name=target], [data-property-name=target]")).to_have_count(1)
    choose(page, "table.csv", table, into=f"[id$='-{operation}'] [data-property-name=file] input")
    return block


def test_each_upload_form_and_the_json_example(page, owner):
    page.goto(f"{owner.url}/docs")
    page.locator("button.authorize").click()
    retype(page.locator(".auth-container input"), owner.key)
    page.locator(".auth-container button.authorize").click()
    page.locator(".close-modal").click()

    dataset = executed(page, with_file(page, "upload_dataset", TABLE))
    assert (dataset["name"], dataset["target"], dataset["n_rows"]) == ("table.csv", "class", 60)
    spec = executed(page, with_file(page, "select_features", TABLE))["spec"]
    assert (spec["target"], spec["max_features"]) == ("class", None)

    job = owner.submit(dataset["id"], wait=PATIENCE_S, **QUICK)
    block = with_file(page, "predict", pd.DataFrame({"radius": [3, 0], "texture": [3, 0]}))
    block.get_by_placeholder("job_id").focus()
    retype(block.get_by_placeholder("job_id"), job["id"])
    block.get_by_placeholder("job_id").blur()  # until then Swagger UI holds the text back for a moment
    assert executed(page, block)["predictions"] == ["a", "b"]
    look(page, "docs")
    block.locator(".body-param-content-type select").select_option("application/json")
    expect(block.locator("textarea")).to_contain_text("radius")
    assert len(executed(page, block)["predictions"]) == 1
