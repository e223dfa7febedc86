"""Output that is cut off, strange or misleading."""

import json
import os
import re
import tomllib
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
from agents.replays import CLIENTS, WORK, arguments, capture, printing, replay, run, stand_in
from hypothesis import given
from hypothesis import strategies as st

from treadle.agents import agent_for
from treadle.agents.base import Request
from treadle.agents.gemini_policy import READING
from treadle.agents.opencode import Opencode
from treadle.errors import TreadleError
from treadle.model.loop import AgentSpec, Limits

ANSWER = json.dumps('{"status": "pass"}')[1:-1]
DENIED = {"claude": "default-mode", "codex": "default-mode", "opencode": "readonly-deny", "gemini": "default-mode"}


def request_for(folder, *, read_only=False, sandbox=(), activities=None):
    watcher = SimpleNamespace(doing=(activities if activities is not None else []).append, spent=lambda _: None)
    return Request(
        prompt="",
        folder=folder,
        result_file=folder / "io/result.json",
        env={},
        read_only=read_only,
        budget_usd=None,
        limits=Limits(),
        sandbox=sandbox,
        supervisor=None,
        logs=folder,
        mask=None,
        watcher=watcher,
    )


def read(client, output, **options):
    reader = agent_for(AgentSpec(client)).launch(request_for(Path("/nowhere"), **options)).reader
    data = output.encode()
    for start in range(0, len(data), 97):
        reader.write(data[start : start + 97])
    return reader.conclude(0, "")


def with_last_line(client, change):
    *earlier, last = capture(client, "success").replace("Wrote hello.txt.", ANSWER).splitlines(keepends=True)
    return "".join([*earlier, change(last)])


ENDINGS = {
    "truncated": lambda line: line[: len(line) // 2],
    "unknown": lambda _: '{"type":"session.concluded","ok":true}\n',
    "newer": lambda line: re.sub(r'"(modelUsage|usage|tokens|stats)"', r'"\1V2"', line),
    "mistyped": lambda line: re.sub(r'("(inputTokens|input_tokens|input)":)(\d+)', r'\1"\3"', line),
}


@pytest.mark.parametrize("client", CLIENTS)
def test_a_success_gives_its_activity_text_and_tokens(client):
    activities = []

    call = read(client, capture(client, "success"), activities=activities)

    assert (call.text, call.error, call.trouble, call.denials) == ("Wrote hello.txt.", "", None, ())
    assert (call.usage.input_tokens, call.usage.output_tokens) == (2400, 100)
    assert "/example/wt/hello.txt" in activities[0]


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("ending", ENDINGS)
def test_an_ending_that_cannot_be_read_is_a_clear_error(client, ending):
    call = read(client, with_last_line(client, ENDINGS[ending]))

    assert "its output cannot be read, perhaps because the client is newer" in call.error and not call.trouble


@pytest.mark.slow
def test_such_an_ending_is_a_failed_attempt(sample):
    stand_in(sample, "claude", WORK + printing(with_last_line("claude", ENDINGS["truncated"])))
    sample.start_with(["One"], agent="claude", limits={"attempts": 1})

    ran = run(sample)

    assert (ran.task(), sample.landed()) == (("failed:agent_error", 1), [])
    assert "its output cannot be read, perhaps because the client is newer" in ran.detail()


@pytest.mark.parametrize("client", CLIENTS)
def test_an_unknown_event_or_a_notice_before_a_good_ending_does_no_harm(client):
    call = read(client, with_last_line(client, lambda line: f'An update is out\n{{"type":"novelty"}}\n{line}'))

    assert (call.text, call.error) == ('{"status": "pass"}', "")


@pytest.mark.parametrize("client", CLIENTS)
def test_with_no_final_event_the_gates_judge_a_change_but_an_answer_is_refused(client):
    output = with_last_line(client, lambda _: "")

    assert read(client, output).error == ""
    assert "before its final event" in read(client, output, read_only=True).error


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("output", ["", "Done!\n", '[{"type": "result"}]\n'])
def test_output_with_no_event_is_an_error(client, output):
    assert "printed no event" in read(client, output).error


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])


@given(st.data())
def test_no_value_in_any_place_crashes_a_reader(data):
    file = data.draw(st.sampled_from(sorted(Path(__file__).with_name("captures").iterdir())))
    events = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    holder, key = data.draw(st.sampled_from(list(_places(events))))
    holder[key] = data.draw(st.sampled_from([None, "", "text", -1, 1e400, 10**400, True, [], {}, [None], {"a": 1}]))

    call = read(file.name.partition("-")[0], "\n".join(map(json.dumps, events)))

    assert isinstance(call.text, str)
    assert isinstance(call.error, str)
    assert (call.usage.tokens or 0) >= 0


@pytest.mark.slow
@pytest.mark.parametrize("client", CLIENTS)
def test_an_agent_that_is_denied_every_write_stops_early_and_names_the_permission(sample, client):
    stand_in(sample, client, replay(client, DENIED[client]))
    sample.start_with("- [ ] One\n  - check: `test -e one.txt`\n", agent=client)

    ran = run(sample)

    assert (ran.task(), ran.totals.calls) == (("needs_human:agent_error", 1), 1)
    assert re.search(r"was denied: (Write|Edit|write|write_file) /example/wt/hello.txt", ran.detail())


@pytest.mark.slow
@pytest.mark.parametrize("client", CLIENTS)
def test_work_that_is_done_in_spite_of_a_denial_lands(sample, client):
    stand_in(sample, client, WORK + replay(client, DENIED[client]))
    sample.start_with("- [ ] One\n  - check: `test -e one.txt`\n", agent=client)

    assert run(sample).task() == ("done", 1)


@pytest.mark.slow
@pytest.mark.parametrize("client", CLIENTS)
def test_an_agent_that_never_exits_after_its_final_event_is_killed_and_its_work_judged(sample, client, monkeypatch):
    monkeypatch.setattr(Opencode, "afterthought", 0.1)
    monkeypatch.setattr("treadle.process.supervisor._LINGER", 0.3)
    stand_in(sample, client, WORK + replay(client, "success", "exec sleep 600"))
    sample.start_with(["One"], agent=client)

    ran = run(sample)

    assert (ran.task(), ran.totals.tokens) == (("done", 1), 2500)
    assert ["sleep", "600"] not in sample.survivors()


@pytest.mark.parametrize(
    ("sandbox", "read_only", "args", "mode"),
    [
        (["env"], False, (), "danger-full-access"),
        ([], False, (), "workspace-write"),
        (["env"], True, (), "read-only"),
        (["env"], False, ("--sandbox", "workspace-write"), "workspace-write"),
    ],
)
@pytest.mark.parametrize("nests", [True, False])
def test_codex_is_always_in_one_sandbox_or_both(sample, sandbox, read_only, args, mode, nests):
    stand_in(sample, "codex", "exit 9", nests=nests)
    request = replace(request_for(sample.root, read_only=read_only, sandbox=sandbox), env=dict(os.environ))

    launch = agent_for(AgentSpec("codex", args=args)).launch(request)

    if sandbox and not nests:  # ours alone hides keys and hidden checks
        mode = "danger-full-access"
    assert re.findall(r"--sandbox (\S+)", " ".join(launch.argv)) == [mode]
    assert arguments(sample, "codex") == []


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
def test_a_reading_claude_keeps_the_projects_deny_rules_and_nothing_else(sample, start):
    settings = {"permissions": {"deny": ["Read(/機密/**)", "Read(//etc/x)"], "allow": ["Bash"]}, "hooks": {}}
    text = json.dumps(settings, ensure_ascii=False, indent=1).replace("\n", "\r\n")
    sample.write({".claude/settings.json": start + text.encode(), ".claude/settings.local.json": ""})

    argv = agent_for(AgentSpec("claude")).launch(request_for(sample.root, read_only=True)).argv

    assert json.loads(argv[argv.index("--settings") + 1]) == {
        "permissions": {"deny": ["Read(./機密/**)", "Read(//etc/x)"]}
    }


@pytest.mark.parametrize("text", ['{"permissions": {"deny": ["Read(x)",]}}', "[]", '{"permissions": {"deny": [1]}}'])
def test_deny_rules_that_cannot_be_read_are_never_dropped_in_silence(sample, text):
    sample.write({".claude/settings.json": text})

    with pytest.raises(TreadleError, match=r"settings\.json: its deny rules cannot be read"):
        agent_for(AgentSpec("claude")).launch(request_for(sample.root, read_only=True))


def test_codex_in_its_own_sandbox_may_write_the_caches_and_what_the_loop_names(sample):
    stand_in(sample, "codex", WORK + replay("codex", "success"))
    sample.start_with(["One"], agent="codex", sandbox="off", writable=["~/tool"])

    run(sample)

    (given,) = map(str, arguments(sample, "codex"))
    assert {str((Path.home() / name).resolve()) for name in ("cache", "tool")} <= set(
        re.findall(r"--add-dir (\S+)", given)
    )


def test_a_reading_gemini_gets_the_users_rules_on_reading_and_no_others(sample):
    def rule(tool, decision, priority):
        return f'[[rule]]\ntoolName = "{tool}"\ndecision = "{decision}"\npriority = {priority}\n'

    home = Path.home() / ".gemini"
    home.mkdir()
    (home / "settings.json").write_text('{\n// "policyPaths": ["old"],\n"policyPaths": ["~/.gemini/mine.toml"]}')
    own = [("*", "ask_user", 1), ("read_file", "allow", 999), ("run_shell_command", "allow", 999)]
    (home / "mine.toml").write_text("".join(rule(*each) for each in own))
    launch = partial(agent_for(AgentSpec("gemini")).launch, request_for(sample.root, read_only=True))

    argv = launch().argv

    rules = tomllib.loads(Path(argv[argv.index("--policy") + 1]).read_text())["rule"]
    assert [(r["toolName"], r["decision"]) for r in sorted(rules, key=lambda rule: rule["priority"])] == [
        ("*", "deny"),
        (list(READING), "allow"),
        (list(READING), "deny"),
        (["read_file"], "allow"),
    ]
    (home / "mine.toml").write_text("[[rule")
    with pytest.raises(TreadleError, match=r"mine\.toml: its rules cannot be read"):
        launch()
