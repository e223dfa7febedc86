"""The dashboard over real HTTP."""

import html
import re
import shutil
import stat

import httpx
import pytest
from support.sample import wait_for
from support.visitor import Visitor


@pytest.mark.slow
def test_only_the_holder_of_the_token_on_our_own_pages_gets_in(morning, serve):
    address = serve("--allow-host", "laptop.example")
    visitor = Visitor(address)
    form, origin = {**visitor.form("held"), "verb": "approve"}, {"Origin": visitor.origin}
    with httpx.Client(base_url=visitor.base_url, trust_env=False) as stranger:
        for path in (visitor.origin, "", "live", "static/style.css", "?token=", "?token=é", address[:-1]):
            assert stranger.get(path).status_code == 401
        assert stranger.post("decide", data=form, headers=origin).status_code == 401
    for headers in ({}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}, {**origin, "Host": "other.example"}):
        assert visitor.post("decide", data=form, headers=headers).status_code == 403
    assert visitor.get(address, headers={"Host": "127.0.0.1.other.example"}).status_code == 403
    assert visitor.get("", headers={"Host": "laptop.example"}).status_code == 200
    assert visitor.get("decide", params=form).status_code == 405
    assert "cookie" not in visitor.build_request("GET", visitor.origin).headers  # nor to another local server
    assert morning.landed() == []


@pytest.mark.slow
def test_the_token_lasts_until_it_is_replaced(sample, serve):
    sample.start_with(["a"])
    address = serve()
    visitor, first = Visitor(address), address.partition("token=")[2]
    second, third = (serve(*args).partition("token=")[2] for args in ((), ("--new-token",)))
    assert first == second != third
    assert [visitor.get(path).status_code for path in ("", address, address.replace(first, third))] == [401, 401, 200]
    assert stat.S_IMODE((sample.root / ".git/treadle/dashboard-token").stat().st_mode) == 0o600


@pytest.mark.outside
def test_an_agent_in_the_sandbox_cannot_read_the_token(sample, serve):
    assert shutil.which("bwrap")
    sample.start_with(
        ["a"], f"cat {sample.root}/.git/treadle/dashboard-token > seen; echo end >> seen", sandbox="require"
    )
    serve()
    sample.treadle("run")
    assert sample.show("seen") == "end"


@pytest.mark.slow
def test_every_page_that_can_be_reached_works_and_keeps_text_as_text(morning, serve):
    morning.treadle("add", "odd", "--id", '../a?b=1&c#"><script>', "--when", "false")
    morning.write({".treadle/loops/typo.md": "---\n<script>: 1\n---\n"})
    visitor = Visitor(serve())
    seen, texts, paths = set(), "", [visitor.base_url.path, f"{visitor.base_url.path}inbox"]
    for path in paths:
        if path not in seen:
            seen.add(path)
            response = visitor.get(visitor.origin + path)
            assert response.status_code == 200, response.text
            assert "<script>" not in response.text and "<img src=x" not in response.text
            texts += html.unescape(re.sub("<[^>]*>", "", response.text))
            paths += [html.unescape(link) for link in re.findall(r'(?:href|src)="(.*?)"', response.text)]
    assert all(path.startswith(visitor.base_url.path) for path in seen)  # nothing comes from elsewhere
    for expected in ("+</pre><script>alert(1)</script>", "Result file:", "holds up 1 task", "typo.md:2", "exit 1"):
        assert expected in texts


@pytest.mark.slow
def test_retry_reject_and_skip_are_recorded_with_their_notes(morning, serve):
    visitor = Visitor(serve())
    assert "bad will start again" in visitor.decide(visitor.form("bad"), "retry", "one\r\ntwo").text
    assert "later: waits for you" in visitor.decide(visitor.form("held"), "reject").text
    visitor.decide(visitor.form("ask"), "skip")
    assert morning.outcomes() == {"ask": "skipped", "held": "skipped", "bad": "pending", "later": "needs_human:after"}
    assert [(each["kind"], each["note"]) for each in morning.json("show", "bad")["decisions"]] == [
        ("retry", "one\ntwo")
    ]
    visitor.decide(visitor.form("later"), "approve")
    assert "Nothing waits for you" in visitor.get("").text


@pytest.mark.slow
def test_an_old_page_cannot_approve_newer_work_and_the_note_is_not_lost(morning, serve):
    visitor = Visitor(serve())
    form = visitor.form("held")
    morning.treadle("retry", "held")
    morning.treadle("run", code=3)
    refused = visitor.decide(form, "approve", "my long note")
    assert (refused.status_code, morning.landed()) == (409, [])
    assert "has changed since" in refused.text and "my long note" in refused.text


@pytest.mark.slow
def test_bad_requests_are_explained(morning, serve):
    visitor = Visitor(serve())
    paths = ("loop", "loop?loop=../work", "task?loop=work&id=nope", "loop?loop=work&page=-1", "inbox?page=" + "9" * 30)
    assert [visitor.get(path).status_code for path in paths] == [404] * len(paths)
    assert "no attempt 7" in visitor.get("task?loop=work&id=bad&show=diff&attempt=7").text
    assert "the answer is empty" in visitor.decide(visitor.form("ask"), "answer", " ").text
    assert "nothing to approve" in visitor.decide(visitor.form("bad"), "approve").text
    assert visitor.decide(visitor.form("ask"), "answer", "x" * 2**20).status_code == 413
    port = visitor.origin.rpartition(":")[2]
    assert "--port" in morning.treadle("serve", "--port", port, code=2).stderr


def test_long_lists_are_paged_without_a_gap(sample, serve):
    for name in "ab":
        rows = ",".join(f'{{"id": "{name}{n}", "title": "t", "status": "failed"}}' for n in range(60))
        sample.write({f"{name}.json": f"[{rows}]"})
        sample.loop(name, tasks=f"{name}.json", check="true")
    sample.commit()
    visitor = Visitor(serve())
    assert "See all 120" in visitor.get("").text
    pages = "".join(visitor.get(f"inbox?page={number}").text for number in (1, 2, 3))
    assert re.findall(r'name="id" value="(\w+)"', pages) == [f"{name}{n}" for n in range(60) for name in "ab"]


def test_the_coverage_grid_has_a_cell_for_each_file_and_rule(sample, serve):
    finding = '{"status": "fail", "findings": [{"file": "<script>.py", "line": 1, "message": "<script>x"}]}'
    agent = sample.agent(
        f"""case $TREADLE_TASK in "<script>"*) result '{finding}';; *) result '{{"status": "pass"}}';; esac"""
    )
    sample.loop(tasks={"files": "*.py", "rules": ["<script>one", "two"]}, agent=agent, edit=False)
    sample.commit({"<script>.py": "1", "b.py": "2"})
    sample.treadle("run", "--max-tasks", "3", code=4)
    visitor = Visitor(serve())
    assert "coverage?loop=work" in html.unescape(visitor.get("").text)
    page = visitor.get("coverage?loop=work").text
    assert "3 of 4 done; 1 pending" in page and "<script>" not in page
    assert re.findall(r'<a class="cell.*>(.)</a>', page) == ["1", "1", "✓", "·"]
    assert "2 medium" in page and "Not covered" in page and "| pending |" in sample.treadle("report").stdout
    finding = {"loop": "work", "id": sample.json("findings")[0]["id"]}
    assert finding["id"] in visitor.get("search?q=SCRIPT+medium").text
    for verb, state in (("dismiss", "dismissed"), ("restore", "open")):
        visitor.decide(finding, verb, "It is meant")
        assert sample.json("findings")[0]["state"] == state


@pytest.mark.slow
def test_live_output_shows_what_the_agent_says(sample, serve):
    event = '{"type": "assistant", "message": {"id": "m1", "content": [{"type": "text", "text": "Reading it"}]}}'
    update = '{"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": "%s"}}'
    pieces = f"""printf '{{"jsonrpc": "2.0", "params": {{"update": {update}}}}}\\n' Ove 'r ACP'"""
    sample.start_with(["a"], f"echo plain; echo '{event}'; {pieces}; await go; touch a")
    visitor, run = Visitor(serve()), sample.spawn("run")
    wait_for(lambda: "plain\nReading it\nOver ACP<" in visitor.get("live").text)
    (sample.notes / "go").touch()
    assert run.wait(60) == 0
    assert "No agent is at work" in visitor.get("live").text
