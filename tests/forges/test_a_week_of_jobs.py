"""A week of hourly jobs, each a fresh clone. No call is paid for twice, and all is decided on the forge.

It takes the hours in which something happens. TREADLE_EVERY_HOUR=1 takes all 168.
"""

import os
import time
from collections import Counter

import pytest
from support.team import AGENT, CONTRACT

from treadle.process.clock import Clock

pytestmark = pytest.mark.outside
HOURS = range(168) if os.environ.get("TREADLE_EVERY_HOUR") else (0, 1, 2, 23, 25, 26, 30, 54, 78, 79, 102, 126, 167)
TASKS = ("held", "asks", "fails", "slow-check", "slow-call")
SCRIPT = f"""
    usage='"usage": {{"cost_usd": 0.25}}'
    case $(grep -o "KIND-[a-z-]*" "$PROMPT" | head -1)$(grep -q ADD "$PROMPT" && echo .told) in
    KIND-held) echo mine > guarded;;
    KIND-asks) result "{{\\"status\\": \\"needs_human\\", \\"question\\": \\"Which colour?\\", $usage}}"; exit;;
    KIND-fails) echo "$PROMPT" > broken;;
    KIND-fails.told) rm broken;;
    KIND-slow-check) touch slow;;
    KIND-slow-call) touch "$NOTES/calling"; await called;;
    esac
    {AGENT}"""


class Later(Clock):
    def __init__(self, hours):
        self.hours = hours

    def now(self):
        return time.time() + self.hours * 3600


@pytest.mark.parametrize("source", ["issues", "checklist"])
def test_a_week(team, source):
    forge, sample, notes = team.forge, team.sample, team.sample.notes
    ids = dict(zip(TASKS, "12345" if source == "issues" else TASKS, strict=True))
    slow = f"test ! -e slow || test -e {notes}/checked || {{ touch {notes}/checking; sleep 600; }}"
    check = f"{slow}; test ! -e broken"
    keys = {"protect": "guarded", "check": check, "limits": {"attempts": 2, "open_prs": 5, "daily_cost": 1}}

    def add(*kinds):
        for kind in kinds if source == "issues" else ():
            assert forge.file_issue(kind, f"KIND-{kind}\n{CONTRACT}", labels=()) == int(ids[kind])

    def release(*kinds):
        if source == "issues":
            for kind in kinds:
                forge.label(int(ids[kind]))
        else:
            team.fresh_clone()
            listed = (sample.root / "TODO.md").read_text()
            team.push({"TODO.md": listed + "".join(f"\n- [ ] {kind}\n  KIND-{kind}\n" for kind in kinds)})

    def place_of(kind):
        if source == "issues":
            return int(ids[kind])
        return next(issue["number"] for issue in forge.own_issues() if issue["title"].endswith(kind))

    def pull_of(kind):
        (pull,) = (pull for pull in forge.pulls() if pull["branch"] == f"treadle/work--{ids[kind]}")
        return pull

    def merge_what_is_ready():
        for pull in forge.pulls():
            if pull["state"] == "open" and not pull["draft"]:
                team.job(once=False, clock=Later(hour))  # a merge before it may have made its tick conflict
                forge.merge(pull["number"])

    def kill(kind, begun, ended):
        release(kind)
        team.killed_job((notes / begun).exists, "--max-daily-cost", "99")  # it has the real clock
        (notes / ended).touch()

    team.start(SCRIPT, {"TODO.md": "# Tasks\n"}, **keys, **({} if source == "issues" else {"tasks": "TODO.md"}))
    add(*TASKS)
    release("held", "asks", "fails")
    events = {
        1: lambda: forge.reply(place_of("asks"), "ADD blue"),
        30: lambda: forge.mark_ready(pull_of("held")["number"]),
        54: lambda: forge.reply(place_of("fails"), "ADD green"),
        78: lambda: kill("slow-check", "checking", "checked"),
        102: lambda: kill("slow-call", "calling", "called"),
        126: merge_what_is_ready,
    }
    calls_by = {}
    for hour in HOURS:
        events.get(hour, lambda: None)()
        stopped = team.job(once=False, clock=Later(hour))
        calls_by[hour] = len(sample.calls())
        assert sample.ledger_problems() == []
        if hour == 26:
            assert pull_of("held")["draft"] and team.states()[ids["fails"]] == "failed:check_failed"

    assert (calls_by[0], calls_by[23], calls_by[25]) == (4, 4, 5), "the answer waits until the day's dollar is free"
    # An answer and a hint each buy one call. The call that was killed left nothing, and is the only one made again.
    wanted = {"held": 1, "asks": 2, "fails": 3, "slow-check": 1, "slow-call": 2}
    assert Counter(sample.calls()) == {ids[kind]: calls for kind, calls in wanted.items()}
    assert (stopped, [pull["state"] for pull in forge.pulls()]) == ("done", ["merged"] * 5)
    assert team.show("main", f"{ids['asks']}.txt") == "done\nblue" and team.show("main", "guarded") == "mine"
    assert all(issue["state"] == "closed" for issue in forge.own_issues())
