"""The recipe `optimise`: many tries at one number, and their picture."""

import html
import re
from contextlib import closing

import pytest
from support.visitor import Visitor

FILES = {"cost": "100\n", "bench.sh": "cat cost\n"}
NIGHT = """result "{\\"status\\": \\"pass\\", \\"summary\\": \\"<b>idea</b> of $TREADLE_TASK\\"}"
case $TREADLE_TASK in
    try-1) echo 120 > cost;;
    try-2) echo 80 > cost;;
    try-3) echo 1 > cost; touch broken;;
    try-4) echo $(( $(cat cost) - 20 )) > cost;;
    try-5) echo 10 > cost; echo 'echo 1' > bench.sh;;
    try-6) ;;
    *) echo "</pre><script>" > other;;
esac"""


def start(sample, script, target=None, **keys):
    metric = {"command": "sh bench.sh", **({} if target is None else {"target": target})}
    agent = {"agent": sample.agent(script)} if script else {}
    sample.loop(check="test ! -e broken", metric=metric, **agent, **keys)
    sample.commit(FILES)


@pytest.mark.slow
def test_a_night_keeps_the_gains_and_ends_when_it_is_dry(sample):
    start(sample, NIGHT, until_dry=3)

    sample.treadle("run")

    assert sample.calls() == [f"try-{number}" for number in range(1, 8)]
    assert sample.landed() == ["try-2", "try-4"] and sample.show("cost") == "60"
    summary = sample.json("summary")
    outcomes = ["no_gain", "landed", "check_failed", "landed", "no_gain", "no_change", "no_gain"]
    assert [one["outcome"] for one in summary["tries"]] == outcomes and not summary["waiting"]
    assert sample.show("cost", sample.json("show", "try-1")["history"][0]["ref"]) == "120"
    assert all(words in sample.prompts()[4] for words in ("idea</b> of try-1", "100 → 120", "It is 60 now"))
    assert "7, of which 2 landed. 100 → 60" in sample.treadle("summary").stdout
    assert not sample.ledger_problems()

    report = sample.treadle("report", "--format", "html").stdout
    assert report.count("<circle") == 7 and "<b>" not in report and "<script>" not in report
    links = set(re.findall(r'href="#(diff-\w+)"', report))
    assert len(links) == 6 and all(f'id="{link}"' in report for link in links) and "+120" in report
    heights = [float(y) for y in re.findall(r"[ V]([\d.]+)H", re.search(r'class="best" d="(.*?)"', report)[1])]
    assert len(heights) == 3 and heights == sorted(set(heights))  # downwards, at each gain

    with closing(Visitor(sample.spawn("serve", "--port", "0").stdout.readline().split()[-1])) as visitor:
        page = visitor.get("loop", params={"loop": "work"}).text
        assert page.count("<circle") == 7 and "<b>idea" not in page
        link = html.unescape(re.search(r'<a href="([^"]*)"><title>try-1', page)[1])
        assert "120" in visitor.get(visitor.origin + link).raise_for_status().text.partition("<main")[2]


def test_it_ends_at_the_target_and_then_calls_nobody(sample):
    start(sample, "echo $(( $(cat cost) - 30 )) > cost", target=40, until_dry=2)
    assert "reaches the `target`" in sample.treadle("run").stdout
    sample.treadle("run")
    assert sample.calls() == ["try-1", "try-2"]


@pytest.mark.slow
def test_a_limit_ends_it_and_each_run_has_tries_of_its_own(sample):
    start(sample, "echo $TREADLE_TASK > other", until_dry=2, parallel=2)
    sample.treadle("run", "--max-calls", "1", code=4)
    sample.treadle("run")
    sample.treadle("run")
    assert len(sample.calls()) == 1 + 2 + 2 and not sample.landed()


def test_a_question_stops_the_tries(sample):
    start(sample, """result '{"status": "needs_human", "question": "Which?"}'""", until_dry=3)
    sample.treadle("run", code=3)
    assert sample.calls() == ["try-1"]


@pytest.mark.slow
def test_the_recipe_runs_as_init_writes_it(sample):
    sample.commit({**FILES, "Makefile": b"test:\n\ttest ! -e broken\n"})
    agent = sample.agent("echo 50 > cost")
    assert "Next: treadle run" in sample.treadle("init", "optimise", "--agent", agent, "--tasks", "sh bench.sh").stdout
    assert "## The number" in sample.treadle("run", "--dry-run").stdout
    sample.treadle("lint")
    sample.treadle("run")
    assert sample.landed("treadle/optimise") == ["try-1"] and len(sample.calls()) == 6


@pytest.mark.slow
def test_only_a_gain_goes_to_the_verifier_and_is_measured_once(sample):
    verifier = sample.agent("""result '{"status": "pass"}'""", "verifier")
    start(sample, "echo 80 > cost; touch $TREADLE_TASK", until_dry=1, verifier=verifier)
    sample.commit({"bench.sh": f"echo run >> {sample.notes}/runs; cat cost\n"})
    sample.treadle("run")
    assert sample.roles() == ["worker", "verifier", "worker"] and "gain is honest" in sample.prompts()[1]
    summary = sample.json("summary")
    assert [one["outcome"] for one in summary["tries"]] == ["landed", "no_gain"]
    assert (summary["landed"][0]["proof"], summary["landed"][0]["verified"]) == ("proved", True)
    assert len((sample.notes / "runs").read_text().split()) == 3 + 3 + 2


@pytest.mark.slow
def test_a_gain_that_waits_for_approval_counts_once_it_has_it(sample):
    start(sample, "echo 80 > cost", until_dry=1, level=1)
    sample.treadle("run", code=3)
    assert [one["outcome"] for one in sample.json("summary")["tries"]] == ["waiting"]
    sample.treadle("approve", "try-1")
    assert [one["outcome"] for one in sample.json("summary")["tries"]] == ["landed"]


@pytest.mark.slow
def test_next_and_ingest_make_tries_too(sample):
    start(sample, "", until_dry=1)
    for cost in (80, 90):
        assert "## The number" in sample.treadle("next").stdout
        sample.write({"cost": f"{cost}\n"})
        sample.treadle("ingest", code=None)
    assert sample.outcomes() == {"try-1": "done", "try-2": "skipped"}
    assert "## The number" not in sample.treadle("next", code=None).stdout
    assert (sample.root / "cost").read_text() == "80\n" and not sample.git("status", "--porcelain")
