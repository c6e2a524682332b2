"""The web page, in Chromium and Firefox."""

import pytest
from playwright.sync_api import expect

from tests.browser.steps import MARKUP, choose, download, enter_key, look, retype, settled, sign_in, started_job
from tests.support.servers import PATIENCE_S, until
from tests.support.tables import ENDLESS, QUICK, bundled, noise, planted

pytestmark = pytest.mark.xdist_group("browser")


def stored(service, kind):
    return service.client.get(f"/v1/{kind}").json()["items"]


def test_from_a_file_to_a_report_a_prediction_and_a_smaller_subset(page, owner):
    sign_in(page, owner)
    choose(page, "broken.csv", "a,b,c\n1,2,x\n3,4,y\n5\n6,7,y\n")
    expect(page.get_by_role("alert")).to_contain_text("Line 4")

    frame = bundled("wine").rename(columns={"class": "cultivar"}).rename_axis("id").iloc[:, ::-1]
    choose(page, "wine.csv", frame.to_csv())
    expect(page.locator("#shape")).to_have_text("178 rows, 15 columns")
    expect(page.get_by_label("Kind of id")).to_have_value("identifier")
    page.select_option("#target", "cultivar")
    expect(page.locator("#classes")).to_contain_text("class_0 (59)")
    expect(page.locator("#columns tr", has_text="proline")).to_contain_text("1065.0 · 1050.0 · 1185.0")
    page.get_by_label("Use ash").uncheck()
    page.get_by_text("Task, model, metric").click()
    page.select_option("#classifier", "linear")
    page.fill("#seed", "7")
    look(page, "setup")
    page.dblclick("#start")
    expect(page.locator("#report h1")).to_contain_text("of 14 columns. On unseen rows their accuracy is")
    [job] = stored(owner, "jobs")
    assert [job["spec"][name] for name in ("exclude", "classifier", "seed")] == [["ash"], "linear", 7]
    look(page, "report")
    look(page, "readme", full_page=False)
    assert download(page, "Report")[0] == "wine-report.html"
    name, content = download(page, "Reduced table")
    assert (name, content.splitlines()[0].endswith(b",cultivar")) == ("wine-selected.csv", True)

    page.get_by_text("Predict new rows").click()
    choose(page, "new.csv", frame[:12].to_csv(), into="#predict input")
    expect(page.locator("#predictions tr").first).to_contain_text("class_0")
    look(page, "predict", full_page=False)
    name, content = download(page, "All predictions")
    assert (name, content.count(b"\n"), content[:27]) == ("new-predicted.csv", 13, b"row,id,predicted,p_class_0,")

    page.get_by_role("button", name="Run with 2", exact=True).click()
    expect(page.locator("#report h1")).to_contain_text("Kept 2 of 14 columns")
    page.set_viewport_size({"width": 360, "height": 820})
    look(page, "report-narrow")
    page.get_by_text("All jobs").click()
    expect(page.locator("#jobs tr").first).to_contain_text("2 of 14")
    expect(page.locator("#jobs tr").first).to_contain_text("accuracy")
    look(page, "setup-narrow")


def test_choices_outlast_a_new_reading_and_options_do_not_outlast_the_file(page, owner):
    table = planted(60, 3).assign(leak=lambda frame: frame["class"], other=["p", "q", "r"] * 20, site=range(60))
    table["site"] //= 3
    sign_in(page, owner)
    choose(page, "first.csv", table.rename(columns={"class": "answer"}))
    page.select_option("#target", "answer")
    settled(page)
    page.get_by_label("Use leak").uncheck()
    page.get_by_label("Kind of site").select_option("categorical")
    page.get_by_text("How to read it").click()
    page.select_option("#header", "false")  # under which none of those columns exists
    expect(page.locator("#shape")).to_have_text("61 rows, 7 columns")
    page.select_option("#header", "true")
    expect(page.locator("#shape")).to_have_text("60 rows, 7 columns")
    page.get_by_text("Task, model, metric").click()
    page.select_option("#group_by", "site")
    page.select_option("#metric", "roc_auc")
    page.click("#start")
    job = started_job(page, owner)
    assert [job["spec"][name] for name in ("target", "exclude", "group_by", "metric")] == [
        "answer",
        ["leak"],
        "site",
        "roc_auc",
    ]
    assert owner.client.get(job["links"]["dataset"]).json()["columns"][-1]["kind"] == "categorical"
    assert len(stored(owner, "datasets")) == 1

    page.get_by_text("All jobs").click()
    choose(page, "labels.csv", "id,label\n1,a\n", into="#labels")
    expect(page.get_by_role("alert")).to_be_visible()
    choose(page, "second.csv", planted())
    expect(page.locator("#shape")).to_have_text("160 rows, 11 columns")
    expect(page.locator("#header")).to_have_value("")


def test_a_file_waits_for_the_key_and_never_follows_its_owner_to_another(page, owner):
    page.goto(owner.url)
    with page.expect_response(lambda answer: answer.request.method == "POST"):
        choose(page, "mine.csv", planted())
    expect(page.get_by_text("Try again")).to_be_visible()
    enter_key(page, "kéy")
    expect(page.get_by_role("alert")).to_contain_text("That is not an API key")
    enter_key(page, f" “{owner.key}” ")
    expect(page.locator("#datasets")).to_contain_text("mine.csv")

    page.click("#show-key")
    enter_key(page, "key99")
    expect(page.get_by_text("mine.csv")).to_have_count(0)
    page.get_by_text("Sign out").click()
    expect(page.get_by_role("alert")).to_contain_text("needs an API key")
    assert owner.client.get("/v1/datasets", headers={"Authorization": "Bearer key99"}).json()["items"] == []


def test_a_wide_table_by_keyboard(page, owner):
    table = noise(30, 7000).round(1).drop(columns="class").assign(x3000=["p", "q"] * 15, x3001=["a", "b", "c"] * 10)
    owner.submit(owner.dataset(planted()), **QUICK)
    sign_in(page, owner)
    choose(page, "wide.csv", table)
    search = page.get_by_label("Search for “Predict”")
    search.fill("x3001")
    search.press("Enter")
    expect(page.locator("#classes")).to_contain_text("c (10)")
    settled(page)
    page.fill("#filter", "x69")
    page.press("#filter", "Enter")
    kind = page.get_by_label("Kind of x69", exact=True)
    with page.expect_response(lambda answer: answer.request.method == "POST"):
        kind.press("ArrowDown")
    settled(page)
    expect(kind).to_have_value("categorical")
    expect(kind).to_be_focused()
    look(page, "wide-setup")
    page.press("#filter", "Shift+Tab")
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    expect(page.locator("#jobs a")).to_be_focused()
    assert len(stored(owner, "jobs")) == 1


def test_errors_are_plain_and_in_view(page, owner):
    sign_in(page, owner)
    choose(page, "table.csv", planted(60, 19))
    page.select_option("#optimizer", "issa")
    page.fill("#max_features", "3")
    page.click("#start")
    alert = page.get_by_role("alert")
    expect(alert).to_contain_text("keeps every column. Empty “Keep at most”")
    page.select_option("#optimizer", "random")
    page.get_by_text("Task, model, metric").click()
    page.select_option("#group_by", "class")
    page.click("#start")
    expect(alert).to_have_text("“Keep groups together”: 'class' is the target.")
    page.select_option("#group_by", "")

    page.context.set_offline(True)
    page.get_by_label("Kind of x18").select_option("categorical")
    page.get_by_label("Kind of x18").scroll_into_view_if_needed()
    expect(alert).to_contain_text("cannot be reached")
    expect(alert).to_be_in_viewport()
    look(page, "offline", full_page=False)
    page.context.set_offline(False)
    page.get_by_role("button", name="Try again").click()
    settled(page)
    expect(alert).to_be_hidden()


def test_the_lists_refresh_and_tables_are_reused_and_deleted(page, owner):
    dataset_id = owner.dataset(planted(), name=MARKUP[:3])
    jobs = [owner.submit(dataset_id, **QUICK) for _ in range(17)]
    owner.job(jobs[-1], wait=PATIENCE_S)
    sign_in(page, owner)
    rows = page.locator("#jobs tr")
    expect(rows).to_have_count(15)
    page.get_by_text("Older jobs").dblclick()
    expect(rows).to_have_count(17)
    owner.submit(dataset_id, **QUICK)
    expect(rows).to_have_count(18)
    expect(page.locator("img, #jobs b")).to_have_count(0)

    page.locator("#datasets").get_by_text("Use").click()
    expect(page.locator("#shape")).to_have_text("160 rows, 11 columns")
    rows.last.get_by_text("Delete").click()
    expect(rows).to_have_count(17)
    page.select_option("#optimizer", "all_features")
    page.click("#start")
    expect(page.locator("#report h1")).to_contain_text("Kept 10 of 10 columns")
    page.get_by_text("All jobs").click()
    page.locator("#datasets").get_by_text("Delete").click()
    expect(page.locator("#confirm")).to_have_count(0)
    assert stored(owner, "datasets") == []


def test_watch_and_cancel(page, owner):
    job = owner.submit(owner.dataset(planted().rename(columns={"x0": MARKUP})), **ENDLESS)
    sign_in(page, owner, job["id"])
    expect(page.locator("#best")).to_contain_text(MARKUP)
    look(page, "running")
    page.get_by_text("Cancel").click()
    expect(page.locator("#report h1")).to_have_text("This job was cancelled.")
    expect(page.locator("#report .features")).to_contain_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)
    look(page, "cancelled")


def test_compare_methods_on_two_tables(page, owner):
    owner.dataset(bundled("iris"), name="iris.csv")
    sign_in(page, owner)
    choose(page, "planted.csv", planted())
    page.get_by_label("Compare several methods").check()
    page.click("#start")
    expect(page.get_by_role("alert")).to_contain_text("at least two methods")
    titles = {method["name"]: method["title"] for method in stored(owner, "optimizers")}
    for label in (titles["pso"], titles["random"], "iris.csv"):
        page.get_by_label(label, exact=True).check()
    retype(page.locator("#runs"), "1")
    retype(page.locator("#max_evaluations"), "20")
    look(page, "compare")
    page.click("#start")
    expect(page.locator("#report h1")).to_contain_text("by accuracy on unseen rows, over 2 tables")
    expect(page.locator("#report")).to_contain_text("at least 3 runs on each table")
    assert download(page, "Pairs")[0] == "planted-comparison-pairs.csv"
    page.get_by_text("All jobs").click()
    expect(page.locator("#comparisons tr")).to_contain_text("pso, random on planted.csv, iris.csv")
    expect(page.locator("#jobs")).to_have_count(0)
    page.locator("#comparisons").get_by_text("Delete").click()
    until(lambda: not stored(owner, "jobs") or page.wait_for_timeout(10))
