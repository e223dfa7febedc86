"""In a real browser: a decision is one that was meant, and is about what was on screen."""

import os
import signal

import pytest
from playwright.sync_api import expect
from support.calc import ITS_TEST, PROJECT, UNTESTED
from support.sample import wait_for
from support.scenes import JUNIT, put, says

pytestmark = pytest.mark.outside


def test_a_double_click_decides_one_card(sample, serve, page):
    sample.start_with(["a", "b"], level=1)
    sample.treadle("run", code=3)
    page.goto(serve())
    box = page.get_by_role("button", name="Reject").first.bounding_box()
    page.mouse.move(box["x"] + 10, box["y"] + 10)

    for count in (1, 2):  # the second comes only once the next card has slid under the pointer
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.locator("#inbox article")).to_have_count(1)

    page.locator("#inbox").get_by_role("button", name="Approve").click()
    expect(page.get_by_role("status")).to_contain_text("b landed")
    assert sample.outcomes()["a"].startswith("skipped")


def test_ctrl_enter_sends_unproved_work_back_and_never_approves(sample, serve, page):
    sample.start_with(["a"], put(UNTESTED) + says(untestable="It is hard"), PROJECT, check=JUNIT, language="ja")
    sample.treadle("run")
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(serve())
    page.locator("#landed .primary").click()
    expect(page.get_by_role("button", name="承認")).to_be_visible()

    page.locator("article").get_by_role("textbox").fill("テストを書いて")
    page.keyboard.press("Control+Enter")

    expect(page.get_by_role("status")).to_be_visible()
    assert [(one["kind"], one["note"]) for one in sample.json("show", "a")["decisions"]] == [("redo", "テストを書いて")]


def test_an_earlier_attempts_diff_cannot_be_approved(sample, serve, page):
    sample.start_with(["a"], '[ "$TREADLE_ATTEMPT" = 1 ] && touch broken || mv broken guarded', protect="guarded")
    sample.treadle("run", code=3)
    page.goto(serve())

    page.goto(page.url + "task?loop=work&id=a&show=diff&attempt=1")
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    page.get_by_role("link", name="See that work").click()

    expect(page.locator(".file summary")).to_have_text("guarded")
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("status")).to_contain_text("a landed")


def test_ticks_say_what_merge_will_take_and_it_takes_just_that(sample, serve, page):
    sample.start_with("- [ ] one\n- [ ] two\n  - after: `one`\n- [ ] three\n")
    sample.treadle("run")
    page.goto(serve())
    page.get_by_role("link", name="Review").click()

    page.locator("[data-take=one]").uncheck()
    expect(page.locator("#merge")).to_contain_text("Merge takes 1 of 3")
    expect(page.locator("#merge")).to_contain_text("It cannot go in without one")
    page.get_by_role("button", name="Merge into main").click()

    expect(page.get_by_role("status")).to_contain_text("some of the work")
    assert {name for name in sample.files("main") if name.endswith(".txt")} == {"three.txt"}
    expect(page.locator("#merge")).to_contain_text("Merge takes 2 of 2")
    expect(page.locator("[data-take=one]")).to_be_checked()


def test_a_merge_that_main_has_overtaken_names_the_task_and_the_file(sample, serve, page):
    sample.start_with(["a", "b"])
    sample.treadle("run")
    page.goto(serve())
    head = sample.commit({"a.txt": "mine\n"})

    page.get_by_role("button", name="Merge into main").click()

    expect(page.locator("#toast")).to_contain_text("a: main has changed the same lines of a.txt")
    assert sample.git("rev-parse", "main") == head


def test_review_shows_what_was_asked_and_marks_what_is_untested(sample, serve, page):
    sample.start_with("- [ ] Clamp\n  Keep it under ten.\n", put(UNTESTED | ITS_TEST), PROJECT, check=JUNIT)
    sample.treadle("run")
    page.goto(serve())

    page.get_by_role("link", name="Review").click()

    expect(page.locator("article")).to_contain_text("Keep it under ten.")
    expect(page.locator(".untested")).to_contain_text("halve")
    expect(page.locator(".untested + .added")).to_have_text("+def halve(n):")


def test_an_answer_can_be_corrected(morning, serve, page):
    page.goto(serve())
    page.locator("article", has_text="Tabs?").get_by_role("textbox").fill("Spaces")
    page.keyboard.press("Control+Enter")
    page.get_by_role("link", name="Correct the answer").click()

    page.get_by_label("Your answer").fill("No, tabs")
    page.get_by_role("button", name="Answer").click()

    expect(page.get_by_role("status")).to_contain_text("will go on")
    assert [one["note"] for one in morning.json("show", "ask")["decisions"]] == ["Spaces", "No, tabs"]


def test_live_says_that_a_runner_is_frozen_and_that_the_token_was_replaced(sample, serve, page):
    sample.start_with(["a"], "echo warning >&2; sleep 0.1; echo working; await go; touch a")
    run = sample.spawn("run")
    wait_for(sample.calls)
    page.goto(serve())
    page.get_by_role("link", name="Live").click()
    expect(page.locator(".output")).to_have_text("warning\nworking")

    os.kill(run.pid, signal.SIGSTOP)
    try:
        expect(page.locator("main")).to_contain_text("stopped keeping time")
        expect(page.locator("article .badge")).to_have_text("not running")
    finally:
        os.kill(run.pid, signal.SIGCONT)
    expect(page.locator("article .badge")).to_have_text("at work")
    (sample.notes / "go").touch()
    assert run.wait(60) == 0

    serve("--new-token")
    expect(page.get_by_text("The token was replaced")).to_be_visible()
