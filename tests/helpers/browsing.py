"""Driving the page in Chromium, and watching everything that it does meanwhile."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
PATIENCE_MS = 60_000
NARROW = 360
MOST_TABS = 60
UNLABELLED = """[...document.querySelectorAll("input, select, textarea")]
    .filter((control) => !control.labels.length).map((control) => control.outerHTML)"""
OVERFLOWING = f"""[...document.querySelectorAll("body *")]
    .filter((each) => each.checkVisibility() && each.getBoundingClientRect().right > {NARROW} + 0.5)
    .map((each) => each.outerHTML.slice(0, 200))"""


@contextmanager
def chromium():
    if not (path := shutil.which("chromium")):
        assert not os.environ.get("CI"), "CI must install Chromium"
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=PATIENCE_MS)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=QUIET) as browser,
    ):
        yield browser


class Tab:
    def __init__(self, page, server):
        self.page, self.server = page, server
        self.requests, self.faults = [], []
        page.set_default_timeout(PATIENCE_MS)
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        # A breach of the content security policy is logged. So is every refusal, which is no fault.
        page.on(
            "console", lambda line: "Failed to load resource" in line.text or self.faults.append(line.text)
        )

    def open(self, view, *, token=True):
        self.page.goto(f"{self.server.url}/#token={self.server.token}" if token else self.server.url)
        self.page.get_by_role("navigation").get_by_role("link", name=view).click()
        return self.page

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def reply(self, path, action):
        """What the server answered, once the page has shown it."""
        with self.page.expect_response(f"**/{path}") as waiting:
            action()
        reply = waiting.value.json()
        expect(self.page.locator("[aria-busy]")).to_have_count(0)
        return reply

    def download(self, name):
        """The file that a button saves."""
        with self.page.expect_download() as waiting:
            self.button(name).click()
        return waiting.value

    def copied(self, name):
        self.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        self.button(name).first.click()
        expect(self.page.get_by_role("status")).to_have_text("Copied.")
        return self.page.evaluate("navigator.clipboard.readText()")

    def tab_to(self, target, key="Tab"):
        """Reach it with the keyboard, and see that the focus shows."""
        target.wait_for()
        for _ in range(MOST_TABS):
            self.page.keyboard.press(key)
            if target.evaluate("(element) => element === document.activeElement"):
                expect(target).to_have_css("outline-style", "solid")
                return
        pytest.fail(f"{key} never reaches {target}")

    def check_view(self):
        """With its folds open: no markup became an element, controls have labels, and it fits a phone."""
        page = self.page
        page.evaluate("document.querySelectorAll('details').forEach((fold) => { fold.open = true })")
        expect(page.locator("details[open]:not(:has(> div))")).to_have_count(0)
        assert page.locator("main :is(img, script, b)").count() == 0
        assert page.evaluate(UNLABELLED) == []
        wide = page.viewport_size
        page.set_viewport_size({"width": NARROW, "height": 740})
        assert page.evaluate(OVERFLOWING) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= NARROW
        page.set_viewport_size(wide)


@contextmanager
def new_tab(browser, server):
    """The page must stay on its origin, keep the token out of addresses, and raise or log nothing."""
    with browser.new_context() as context:
        tab = Tab(context.new_page(), server)
        yield tab
    assert tab.faults == []
    assert tab.requests
    for url in tab.requests:
        assert url.startswith(f"{server.url}/")
        assert server.token not in url.partition("#")[0]
