"""For tests in a browser. A folder's conftest imports the fixtures."""

import json
import os
import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """A phone-sized page on which any error, breach of policy, dialog or request is a failure."""
    page, trouble = browser.new_page(viewport={"width": 375, "height": 700}), []
    for event in ("console", "pageerror", "request"):
        page.on(event, lambda what: trouble.append(what))
    page.on("dialog", lambda dialog: (trouble.append(dialog), dialog.dismiss()))
    yield page
    page.close()
    assert not trouble


def figures(page, name):
    return json.loads(page.get_attribute(f"output[name={name}]", "data-value"))


def notes(page):
    return [note.get_attribute("data-note") for note in page.locator("[data-note]:visible").all()]
