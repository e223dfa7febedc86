"""`treadle draft`, with a scripted agent."""

import json

import pytest
from support.checklists import FILES, GONE

GOOD = {"scope": ["app/", "config/", "spec/auth.rb"], "check": [GONE]}


def start(sample, *proposals, **keys):
    for number, data in enumerate(proposals, 1):
        (sample.notes / f"{number}.json").write_text(json.dumps({"status": "pass", "data": data}))
    script = """
        if [ "$TREADLE_ROLE" = worker ]; then rm -r app config spec; exit; fi
        cp "$NOTES/$(($(wc -l < "$NOTES/calls"))).json" "$TREADLE_RESULT"
    """
    sample.start_with("- [ ] Remove Clerk\n", script, files=FILES, check=None, **keys)


@pytest.mark.slow
def test_a_draft_is_shown_and_counts_only_once_that_very_draft_is_accepted(sample):
    start(sample, GOOD)
    before = sample.checkout_state()
    assert f"+  - check: `{GONE}`" in sample.treadle("draft", "remove-clerk").stdout
    assert sample.checkout_state() == before
    assert "nothing would verify" in sample.treadle("run", code=2).stderr
    assert sample.json("draft", "remove-clerk", "--write")["written"]
    sample.treadle("run")
    assert sample.roles() == ["planner", "worker"] and sample.tasks()["remove-clerk"]["proof"] == "proved"


def test_faults_go_back_to_the_agent(sample):
    faults = {
        "config/clerk.rb, spec/auth.rb": {**GOOD, "scope": ["app/"]},
        "passes before any work": {**GOOD, "check": ["test -d app"]},
        "exits 0 whatever": {**GOOD, "check": ["make || true"]},
        "a person can read": {**GOOD, "check": ["false\x1b[2K"]},
        "list of one or more strings": {"scope": [1]},
    }
    start(sample, *faults.values(), GOOD, limits={"rounds": 6})
    assert sample.json("draft", "remove-clerk", "--write")["scope"] == GOOD["scope"]
    first, *later = sample.prompts()
    assert all(fault in prompt and fault not in first for fault, prompt in zip(faults, later, strict=True))


def test_a_draft_that_stays_faulty_is_never_written(sample):
    start(sample, *[{**GOOD, "scope": ["app/"]}] * 2, limits={"rounds": 2})
    assert "Nothing was written" in sample.treadle("draft", "remove-clerk", "--write", code=1).stdout
    assert len(sample.calls()) == 2 and not sample.git("status", "--porcelain")


def test_a_draft_is_not_accepted_for_a_task_that_has_changed(sample):
    start(sample, GOOD)
    sample.treadle("draft", "remove-clerk")
    sample.write({"TODO.md": "- [ ] Remove Clerk\n  Keep the specs.\n"})
    assert "has changed since" in sample.treadle("draft", "remove-clerk", "--write", code=2).stderr
    assert "check" not in (sample.root / "TODO.md").read_text()
