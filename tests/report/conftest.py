"""Pages in headless Chromium. A test that visits one also fails on a console error, a dialog or a request."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright
from synthetic_runs import save

from auditkit.records.folder import RunData
from auditkit.report import write_report

FLAGS = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if path is None:
        (pytest.fail if os.environ.get("AUDITKIT_REQUIRE_BROWSER") == "1" else pytest.skip)("no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS.split())


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a run, a string of HTML or a file."""
    page, trouble = browser.new_page(viewport={"width": 1280, "height": 900}, offline=True), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))

    def visit(content, fragment=""):
        file = tmp_path / "run" / "report.html"
        if isinstance(content, RunData):
            write_report(save(content, file.parent))
        elif isinstance(content, str):
            file.parent.mkdir()
            file.write_text(content, "utf-8")
        else:
            file = content
        page.goto(file.as_uri() + fragment)
        return page

    yield visit
    page.close()
    assert trouble == []
