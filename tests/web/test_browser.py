"""The dashboard in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support.environment import INSTALLER

pytestmark = pytest.mark.outside
_OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture
def page():
    chromium = shutil.which("chromium", path=INSTALLER["PATH"])
    assert chromium, "install Chromium: apt install chromium"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=_OFFLINE)
        expect.set_options(timeout=60_000)
        yield browser.new_page()
        browser.close()


def test_a_person_answers_and_approves_and_the_next_run_lands_it(morning, serve, page):
    address, dialogs = serve(), []
    page.on("dialog", lambda dialog: (dialogs.append(dialog.message), dialog.dismiss()))
    assert page.goto(address.partition("?")[0]).status == 401
    page.goto(address)
    assert "token" not in page.url

    question = page.locator("article", has_text="Tabs?")
    expect(question.get_by_role("heading")).to_have_text("<script>alert(1)</script>")
    question.get_by_label("Your answer").fill("タブ & <b>")
    question.get_by_role("button", name="Answer").click()
    expect(page.get_by_role("status")).to_contain_text("ask will go on with your answer")

    page.get_by_role("link", name="Read the diff").click()
    expect(page.locator(".added")).to_have_text("+</pre><script>alert(1)</script>")
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("status")).to_contain_text("held landed as")

    page.get_by_role("link", name="Live").click()
    morning.treadle("run", code=3)
    assert morning.landed() == ["held", "ask", "later"]
    assert {"answered", "guarded"} <= morning.files()
    expect(page.locator("li", has_text="work/later").first).to_contain_text("landed")  # with no reload
    assert dialogs == []


def test_every_page_fits_a_phone_and_follows_the_dark_setting(morning, serve, page):
    morning.treadle("add", "W" * 300, "--when", "false")
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(serve())
    home, backgrounds = page.url, set()
    for path in ("", "inbox", "loop?loop=work", "task?loop=work&id=bad", "task?loop=work&id=held&show=prompt", "live"):
        assert page.goto(home + path).ok
        assert page.locator("html").evaluate("root => root.scrollWidth") <= 360, path
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.locator("body").evaluate("body => getComputedStyle(body).backgroundColor"))
    assert len(backgrounds) == 2
