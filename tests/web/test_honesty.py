"""The pages show what is so, and all of it."""

import html
import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from support.sample import Sample, wait_for
from support.visitor import Visitor


def read(visitor, path, **query):
    response = visitor.get(path, params={"loop": "work", **query}).raise_for_status()
    return html.unescape(re.sub(r"<[^>]*>", "", response.text))


@pytest.mark.slow
def test_of_approve_and_reject_one_wins_and_the_other_is_told(sample, serve):
    slow = f"cd {sample.notes}; [ ! -e slow ] || {{ touch begun; until [ -e go ]; do sleep 0.1; done; }}"
    sample.start_with(["a"], level=1, check=slow)
    sample.treadle("run", code=3)
    (sample.notes / "slow").touch()
    visitor = Visitor(serve())
    form = visitor.form("a")
    with ThreadPoolExecutor() as threads:
        approval = threads.submit(visitor.decide, form, "approve")
        wait_for((sample.notes / "begun").exists)
        rejection = threads.submit(visitor.decide, form, "reject")
        (sample.notes / "go").touch()
    assert "a landed as" in approval.result().text and rejection.result().status_code == 409
    assert "is done now" in rejection.result().text and sample.landed() == ["a"]


@pytest.mark.slow
def test_the_first_page_follows_the_task_file_and_says_words(morning, serve):
    visitor = Visitor(serve())
    form = visitor.form("held")
    for path in ("", "loop", "live", "inbox"):
        assert not re.search("check_failed|needs_human", read(visitor, path))
    morning.write({"TODO.md": "- [ ] Now in other words\n  - id: `ask`\n"})
    assert "Now in other words" in read(visitor, "") and "protected" not in read(visitor, "")
    assert (visitor.decide(form, "approve").status_code, morning.landed()) == (409, [])


@pytest.mark.slow
def test_a_diff_hides_nothing_and_long_texts_can_be_read_whole(sample, serve):
    script = f"""case $TREADLE_TASK in
        held) printf 'one\\r\\n' > ends.py; printf 'x = 1 \\033[8m+ 2\\rimport os\\n' > new.py;;
        ask) result '{{"status": "needs_human", "question": "{"a" * 2000} MIDDLE {"z" * 2000}"}}';;
        *) touch broken;; esac"""
    check = "[ ! -e broken ] || { seq 20000; exit 1; }"
    sample.start_with(
        ["held", "ask", "bad"], script, {"ends.py": "one\n"}, level=1, check=check, allow="*.py", limits={"attempts": 1}
    )
    sample.treadle("run", code=3)
    visitor = Visitor(serve())
    diff = read(visitor, "task", id="held", show="diff")
    assert "+one␍" in diff and "+x = 1 ␛[8m+ 2␍import os" in diff
    assert "MIDDLE" in read(visitor, "") and "MIDDLE" in sample.treadle("inbox").stdout
    links = re.findall(r'href="([^"]*show=log[^"]*)"', visitor.get("task?loop=work&id=bad").text)
    assert "\n10000\n" in visitor.get(visitor.origin + html.unescape(links[0])).text


def test_a_loop_that_cannot_run_or_ended_in_an_error_is_not_healthy(sample, serve):
    sample.start_with(["a"], files={"broken": ""})
    sample.treadle("run", code=2)
    sample.loop("other", tasks="TODO.md", agent="claude", check="true")
    page = read(Visitor(serve()), "")
    assert "healthy" not in page and "test ! -e broken" in page and "claude" in page and page.count("in trouble") == 2


def test_a_score_of_nothing_and_a_partial_cost_do_not_look_good(sample, serve):
    script = """case $TREADLE_TASK in
        *one*) result '{"status": "pass", "data": {"answer": "no"}, "usage": {"cost_usd": 1}}';;
        *) result '{"status": "pass", "data": {"answer": "yes"}}';; esac"""
    rows = "".join(f'{{"id": "{n}", "title": "t", "case": "{n}", "expected": "yes"}}\n' for n in ("one", "two"))
    sample.loop(tasks="cases.jsonl", agent=sample.agent(script), edit=False)
    sample.commit({"cases.jsonl": rows})
    sample.treadle("run")
    visitor = Visitor(serve())
    cells = re.findall(r'<a class="cell (\w+)".*>(.)</a>', visitor.get("coverage?loop=work").text)
    assert cells == [("warn", "0"), ("done", "1")]
    assert "at least $1.00" in read(visitor, "") and "at least $1.00" in read(visitor, "loop")


@pytest.mark.slow
def test_each_check_says_which_tree_it_ran_on_and_what_counted(sample, serve):
    report = '<testsuite><testcase name="t">$([ ! -e b ] || echo "<failure/>")</testcase></testsuite>'
    check = f"""echo "{report.replace('"t"', "'t'")}" > "$TREADLE_JUNIT" """
    script = 'touch $TREADLE_TASK; result \'{"status": "pass", "findings": [{"message": "m", "suggestion": "Try X"}]}\''
    sample.start_with("- [ ] a\n  - check: `test -e a`\n- [ ] b\n", script, check=check, limits={"attempts": 1})
    sample.treadle("run", code=3)
    visitor = Visitor(serve())
    good, bad = (" ".join(read(visitor, "task", id=task).split()) for task in "ab")
    assert "counts as passed test -e a on the work" in good and "counts as failed" not in good
    assert re.search("fails test -e a on the (base|old source)", good) and "Suggestion: Try X" in good
    assert re.search("counts as failed echo .* on the work · exit 0", bad)


@pytest.mark.slow
def test_live_output_shows_setup_an_unfinished_line_and_the_end_of_a_long_stream(sample, serve):
    event = '{"type": "assistant", "message": {"content": [{"type": "text", "text": "%s"}]}}'
    script = f"""printf 'Thinking...'; await more; echo
        yes '{event % ("x" * 900)}' | head -n 5000; echo '{event % "The very end"}'; await end; touch a"""
    setup = f"echo Installing; until [ -e {sample.notes}/go ]; do sleep 0.1; done"
    sample.start_with(["a"], script, setup=setup)
    visitor, run = Visitor(serve()), sample.spawn("run")
    for shown, word in (("Installing", "go"), ("Thinking...", "more"), ("The very end", "end")):
        wait_for(lambda: shown in read(visitor, "live"))  # noqa: B023
        (sample.notes / word).touch()
    assert run.wait(60) == 0


@pytest.mark.slow
def test_one_token_opens_every_project_and_no_other_folder(morning, serve, tmp_path):
    (root := tmp_path / "<script>店").mkdir()
    other = Sample(tmp_path, root)
    other.git("clone", "-q", str(morning.root), ".")
    other.loop(tasks="TODO.md", agent="touch $TREADLE_TASK", check="true", language="ja")
    other.treadle("run", "--once")
    own, address = serve(), serve("--all")
    visitor, place = Visitor(address), {"project": str(root), "loop": "work"}
    assert httpx.get(f"{visitor.origin}/?{own.partition('?')[2]}", trust_env=False).status_code == 401
    assert httpx.get(f"{visitor.base_url}review", params=place, trust_env=False).status_code == 401
    for path in ("", "review", "loop", "search", "live", "coverage", "inbox"):
        page = visitor.get(path, params={**place, "q": "<script>"}).raise_for_status().text
        assert "<script>" not in page and (path == "inbox" or "&lt;script&gt;店" in page), path
    assert '<html lang="ja">' in visitor.get("review", params=place).text
    assert visitor.decide({**place, "seen": "an older tip"}, "merge").status_code == 409
    visitor.decide(visitor.form("held", project=str(morning.root)), "approve")
    assert morning.landed() == ["held"]
    other.treadle("projects", "remove")
    assert visitor.get("review", params=place).status_code == 404


@pytest.mark.slow
def test_a_fault_with_no_finding_gets_no_tick_and_a_stale_cell_is_not_covered(sample, serve):
    agent = sample.agent("""case $TREADLE_TASK in a*) result '{"status": "fail", "summary": "It is wrong"}';;
        *) result '{"status": "pass"}';; esac""")
    sample.loop(tasks={"files": "*.py", "rules": ["one"]}, agent=agent, edit=False)
    sample.loop("cases", tasks="cases.jsonl", agent=agent, edit=False)
    rows = "".join(f'{{"id": "{name}", "title": "t", "case": "{name}"}}\n' for name in "ab")
    sample.commit({"a.py": "1", "b.py": "2", "c.py": "3", "cases.jsonl": rows})
    sample.treadle("run", "work", code=3)
    sample.treadle("run", "cases")
    sample.commit({"c.py": "changed since"})
    visitor = Visitor(serve())
    files, cases = (visitor.get(f"coverage?loop={name}").text for name in ("work", "cases"))
    marks = [re.findall(r'<a class="cell.*>(.)</a>', page) for page in (files, cases)]
    assert marks == [["×", "✓", "↻"], ["!", "✓"]]
    gaps = files.partition('id="gaps"')[2].partition("</ul>")[0]
    assert "c.py" in gaps and "stale" in gaps and "b.py" not in gaps


@pytest.mark.slow
def test_merge_takes_what_the_page_showed_and_is_refused_once_that_has_changed(sample, serve):
    sample.start_with(list("abc"))
    sample.treadle("run")
    sample.git("switch", "-q", "treadle/work")
    sample.commit({"mine": "by hand"}, "<b>Mine</b>")
    sample.git("switch", "-q", "main")
    sample.commit({"a.txt": "mine"})
    visitor = Visitor(serve())

    def merge_form():
        page = visitor.get("review", params={"loop": "work"}).text
        assert "<b>" not in page
        return {"loop": "work", "seen": re.findall(r'name="seen" value="(\w+)"', page)[-1]}

    shown = read(visitor, "review")
    assert all(words in shown for words in ("<b>Mine</b>", "+by hand", "main has changed the same lines of a.txt"))
    outdated = merge_form()
    sample.treadle("redo", "b", "--note", "More")
    assert visitor.decide(outdated, "merge").status_code == 409
    visitor.decide(merge_form(), "merge")
    assert sample.landed("main") == ["c"] and "mine" in sample.files("main")


@pytest.mark.slow
def test_an_undo_that_breaks_the_checks_stays_on_show(sample, serve):
    sample.start_with(["a", "b"], check="test -e a.txt || test ! -e b.txt")
    sample.treadle("run")
    sample.treadle("undo", "a", code=None)

    assert "since a was undone" in read(Visitor(serve()), "")
    assert "since `a` was undone" in sample.treadle("summary").stdout


@pytest.mark.slow
def test_a_project_whose_loops_are_gone_is_named(morning, serve):
    morning.git("rm", "-rq", ".treadle")

    assert "with 3 tasks waiting for you" in read(Visitor(serve("--all")), "")
    assert "Is another branch checked out?" in morning.treadle("inbox", "--all").stdout


@pytest.mark.slow
def test_what_waits_can_be_found_and_read(morning, serve):
    visitor = Visitor(serve())

    assert "Tabs?" in read(visitor, "inbox", page=2)
    assert re.search(r"Tasks\s+1 pending, 3 waiting", read(visitor, ""))
    found = read(visitor, "search", q="l")
    assert found.index("held") < found.index("later")
