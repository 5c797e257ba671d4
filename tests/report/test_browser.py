"""The page in headless Chromium."""

import os
import shutil
from xml.etree import ElementTree

import pytest

from tests.report.hostile import HOSTILE

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("chromium is not on PATH")
    assert chromium, "CI needs chromium on PATH"
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module", params=[1280, 360], ids=["desktop", "phone"])
def page(request, browser, report):
    """Whatever the tests do on it must cause no error and no request."""
    page = browser.new_page(viewport={"width": request.param, "height": 800})
    page.set_default_timeout(120_000)
    faults, requests = [], []
    page.on("console", lambda line: line.type in ("error", "warning") and faults.append(line.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda sent: requests.append(sent.url))
    page.goto(report.path.as_uri())
    page.wait_for_selector("body[data-ready]")
    yield page
    page.close()
    assert faults == []
    assert requests == [report.path.as_uri()]


def test_every_chart_is_drawn(page):
    marks = page.eval_on_selector_all(
        "figure", "all => all.map(one => one.querySelectorAll('svg .role-mark > *').length)"
    )
    assert len(marks) >= 15
    assert min(marks) > 1


def test_a_mark_has_a_tooltip(page):
    page.locator("#accounts figure .mark-rect.role-mark path").first.hover()
    assert HOSTILE in page.locator("#vg-tooltip-element.visible").inner_text()


def test_search_finds_an_account_with_its_reasons(page, network):
    account = network["accounts"].to_pylist()[17]
    for query in (account["account_id"], "@" + account["handle"].upper()):
        page.fill("#search input", query)
        assert page.inner_text("#search .account b") == account["handle"]
        assert page.locator("#search td.long").first.inner_text().strip()
    page.fill("#search input", "nobody at all")
    assert "None of the accounts" in page.inner_text("#search .status")
    assert page.inner_text("#search .account") == ""
    page.fill("#search input", "")


def test_a_chart_saves(page):
    def saved(kind):
        with page.expect_download() as download:
            page.locator("#topics figure").get_by_text(f"Save {kind}").first.click()
        assert download.value.suggested_filename.endswith(f".{kind.lower()}")
        return download.value.path().read_bytes()

    assert ElementTree.fromstring(saved("SVG")).tag.endswith("svg")
    assert saved("PNG").startswith(b"\x89PNG")


def test_printing_unfolds_every_table_and_none_overflows(page):
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("details:not([open])").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.locator("details[open]").count() == 0


def test_hostile_text_is_inert(page):
    assert HOSTILE in page.inner_text("nav")
    assert page.locator("img").count() == 0
    assert page.evaluate("window.ran") is None
