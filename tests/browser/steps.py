"""What a user does in the page. With SCREENSHOTS set to a folder, `look` saves what they see."""

import os

from playwright.sync_api import expect

from tests.support.servers import until

MARKUP = "<b>x</b><img src=x onerror=alert(1)>"


def look(page, name, full_page=True):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "it scrolls sideways"
    if folder := os.environ.get("SCREENSHOTS"):
        page.wait_for_timeout(300)
        page.screenshot(path=f"{folder}/{name}-{page.context.browser.browser_type.name}.png", full_page=full_page)


def retype(field, text):
    """In Firefox, `fill` neither replaces a number nor reaches React."""
    field.evaluate(
        """(input, text) => {
            Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(input, text);
            input.dispatchEvent(new Event("input", { bubbles: true }));
        }""",
        text,
    )


def enter_key(page, key):
    page.get_by_label("API key").fill(key)
    page.get_by_text("Use this key").click()


def sign_in(page, service, address=""):
    page.goto(f"{service.url}/#{address}")
    expect(page.get_by_role("alert")).to_contain_text("needs an API key")
    enter_key(page, service.key)
    expect(page.get_by_text("Sign out")).to_be_visible()


def choose(page, name, table, into="#file"):
    text = table if isinstance(table, str) else table.to_csv(index=False)
    page.set_input_files(into, {"name": name, "mimeType": "text/csv", "buffer": text.encode()})


def settled(page):
    """Waits until the table has been read as the form now says."""
    expect(page.locator("#start")).to_be_enabled()


def started_job(page, service):
    expect(page.locator("#job")).to_be_visible()
    return service.job({"id": page.url.partition("#")[2]})


def download(page, text):
    button = page.get_by_role("button", name=text, exact=True)
    if folder := getattr(page.context.browser, "downloads", None):  # Firefox tells of no download that a script began
        button.click()
        file = until(
            lambda: next((one for one in folder.iterdir() if one.suffix != ".part" and one.stat().st_size), None)
        )
        content = file.read_bytes()
        file.unlink()
        return file.name, content
    with page.expect_download() as started:
        button.click()
    return started.value.suggested_filename, started.value.path().read_bytes()
