"""The dashboard in a real browser."""

import re

import pytest
from playwright.sync_api import expect
from support.sample import wait_for

pytestmark = pytest.mark.outside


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


def test_a_refusal_shows_what_was_typed_when_its_card_is_gone(sample, serve, page):
    sample.start_with(["a"], level=1, language="ja")
    sample.treadle("run", code=3)
    page.goto(serve())
    page.locator("#inbox article").get_by_role("textbox").fill("あとで <b>直す")
    sample.treadle("skip", "a")
    page.get_by_role("button", name="承認").click()
    expect(page.locator("#inbox article")).to_have_count(0)
    expect(page.locator("#toast")).to_contain_text(re.compile("a が変更されたため.*あとで <b>直す"))


def test_every_page_fits_a_phone_and_follows_the_dark_setting(morning, serve, page):
    morning.treadle("add", "W" * 300, "--when", "false")
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(serve())
    tasks = "task?loop=work&id=bad", "task?loop=work&id=held&show=prompt"
    home, backgrounds = page.url, set()
    for path in ("", "inbox", "loop?loop=work", *tasks, "live", "review?loop=work", "search?q=w"):
        assert page.goto(home + path).ok
        assert page.locator("html").evaluate("root => root.scrollWidth") <= 360, path
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.locator("body").evaluate("body => getComputedStyle(body).backgroundColor"))
    assert len(backgrounds) == 2


def test_drafts_stay_with_their_tasks_and_the_keys_decide_in_place(sample, serve, page):
    sample.start_with([f"t{number}" for number in range(5)], level=1)
    sample.treadle("run", code=3)
    page.set_viewport_size({"width": 900, "height": 400})
    page.goto(serve())
    box = {n: page.locator("#inbox article", has_text=f"work/t{n}").get_by_role("textbox") for n in range(5)}
    box[1].fill("for one: a r")
    box[4].fill("for four")
    box[2].focus()
    page.keyboard.press("Escape")
    page.keyboard.press("r")
    expect(page.get_by_role("status")).to_contain_text("t2 is skipped")
    expect(box[2]).to_have_count(0)
    assert page.evaluate("scrollY") > 0
    page.keyboard.press("a")  # the focus has gone on to the next
    expect(page.get_by_role("status")).to_contain_text("t3 landed")
    page.get_by_role("link", name="Live").click()
    page.go_back()
    expect(page.locator("#inbox textarea")).to_have_count(3)
    assert [box[n].input_value() for n in (0, 1, 4)] == ["", "for one: a r", "for four"]

    for key in "jjr":
        page.keyboard.press(key)
    page.get_by_role("button", name="Approve after all").click()
    expect(page.get_by_role("status")).to_contain_text("t1 landed")
    assert sample.json("show", "t1")["decisions"][0]["note"] == "for one: a r"
    page.keyboard.press("/")
    page.keyboard.type("T2\n")
    page.get_by_role("link", name="t2").click()
    page.get_by_role("button", name="Reopen").click()
    expect(page.get_by_role("status")).to_contain_text("t2 will start again")


def test_a_night_is_reviewed_undone_redone_and_merged(sample, serve, page):
    script = """mkdir -p tests; echo "def f(): return '<b>'" > $TREADLE_TASK.py
        echo "python3 -Bc 'import $TREADLE_TASK; assert $TREADLE_TASK.f()'" > tests/$TREADLE_TASK.sh
        [ $TREADLE_TASK != c ] || result '{"status": "pass", "follow_ups": [{"title": "Tidy <up>"}]}'"""
    sample.start_with(
        ["a", "b", "c"], script, check="for t in tests/*.sh; do sh $t || exit; done", files={"tests/0.sh": ""}
    )
    sample.treadle("run")
    page.goto(serve())
    page.locator("article", has_text="Tidy <up>").get_by_role("button", name="Approve").click()
    expect(page.get_by_role("status")).to_contain_text("tidy-up will go on")
    expect(page.locator("#landed")).to_contain_text("git merge treadle/work")
    page.get_by_role("link", name="Review").click()
    a, b = (page.locator("article", has_text=f"{name}.py") for name in "ab")
    source, test = (a.locator(".file", has=page.locator("summary", has_text=name)) for name in ("a.py", "tests/a.sh"))
    expect(source.locator(".k").first).to_have_text("def")
    assert source.bounding_box()["x"] + source.bounding_box()["width"] <= test.bounding_box()["x"]
    a.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("status")).to_contain_text("a is reverted")
    b.get_by_role("textbox").fill("Name it better")
    b.get_by_role("button", name="Redo").click()
    expect(page.get_by_role("status")).to_contain_text("b will be reworked")
    page.get_by_role("button", name="Merge into main").click()
    expect(page.get_by_role("status")).to_contain_text("main now has some of the work")
    assert sample.files("main") & {"a.py", "c.py"} == {"c.py"}


def test_three_agents_fit_a_laptop_and_a_refresh_keeps_the_focus(sample, serve, page):
    sample.start_with(["a", "b", "c"], "seq 99; await more; echo Later; await go; touch $TREADLE_TASK", parallel=3)
    run = sample.spawn("run")
    wait_for(lambda: len(sample.calls()) == 3)
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(serve())
    page.get_by_role("link", name="Live").click()
    link = page.locator("article a").last
    link.focus()
    (sample.notes / "more").touch()
    expect(page.locator("article", has_text="Later")).to_have_count(3)
    expect(link).to_be_focused()
    for card in page.locator("article").all():
        expect(card).to_be_in_viewport(ratio=1)
    (sample.notes / "go").touch()
    assert run.wait(60) == 0


@pytest.mark.parametrize(("width", "language"), [(1280, "en"), (360, "ja")])
def test_the_reports_messages_are_on_screen_when_paths_are_long(sample, page, width, language):
    path = "/".join(["averylongfoldername" * 4] * 3) + ".py"
    found = f'{{"status": "fail", "findings": [{{"file": "{path}", "line": 1, "message": "This is what is wrong"}}]}}'
    sample.loop(tasks={"files": "*.py"}, agent=sample.agent(f"result '{found}'"), edit=False, language=language)
    sample.commit({path: "1"})
    sample.treadle("run")
    page.set_viewport_size({"width": width, "height": 700})
    page.set_content(sample.treadle("report", "--format", "html").stdout)
    cell = page.get_by_text("This is what is wrong").bounding_box()
    assert cell["width"] > 100 and cell["x"] + cell["width"] <= width
    assert page.locator("html").get_attribute("lang") == language
    assert all(heading.isascii() == (language == "en") for heading in page.locator("h2").all_inner_texts())
