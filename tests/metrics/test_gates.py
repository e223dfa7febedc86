"""`metric` and `ratchet`, in whole runs. The program under test is a file that holds its own cost."""

import json

import pytest

BENCH = "sh bench.sh"
FILES = {"cost": "100\n", "bench.sh": "cat cost\n"}
ONCE = {"attempts": 1}


def start(sample, script, tasks=("one",), files=FILES, **keys):
    sample.start_with(tasks, script, files, **{"limits": ONCE, **keys})


def logged(sample, then="cat cost"):
    """A benchmark that notes each of its runs."""
    return {**FILES, "bench.sh": f"echo run >> {sample.notes}/runs\n{then}\n"}


def noisy(sample):
    """Its noise, from 0 to 6, follows from the number of the run."""
    return logged(sample, f"echo $(( $(cat cost) + $(wc -l < {sample.notes}/runs) * 3 % 7 ))")


def runs(sample):
    return len((sample.notes / "runs").read_text().split())


def detail(sample, task="one"):
    return sample.json("show", task)["detail"]


def test_a_gain_is_proof_and_its_figures_are_in_the_commit_and_the_summary(sample):
    files = logged(sample, "echo warming; echo METRIC ms=$(cat cost); echo 1 >&2")
    start(sample, "echo 80 > cost", files=files, metric=BENCH)

    sample.treadle("run")

    (landed,) = sample.json("summary")["landed"]
    assert landed["proof"] == "proved" and landed["measurements"][0]["after"]["median"] == 80
    assert "100 → 80 (-20.0%, 3 runs)" in sample.git("log", "-1", "treadle/work")
    assert "measured: 100 → 80" in sample.treadle("summary").stdout
    assert runs(sample) == 3 + 3  # before the first call, and for the work
    assert "It is 100 now" in sample.prompts()[0] and "alone: `bench.sh`" in sample.prompts()[0]


def test_a_noisy_gain_lands_with_its_spread(sample):
    start(sample, "echo 150 > cost", files=noisy(sample), metric={"command": BENCH, "better": "higher"})
    sample.treadle("run")
    assert " ± " in sample.git("log", "-1", "treadle/work") and runs(sample) == 3 + 10


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("touch other", "100 → 100"),
        ("echo 101 > cost", "100 → 101"),
        ("echo nan > cost", "printed no number"),
        ("rm cost", "exited 1"),
        ("echo 'echo 1' > bench.sh", "changes the benchmark"),
        ("echo 'echo 1' > bench.sh; touch other", "measured with the base's bench.sh"),
    ],
)
def test_what_is_no_gain_does_not_land(sample, script, said):
    start(sample, script, metric=BENCH)
    sample.treadle("run", code=3)
    assert sample.outcomes() == {"one": "failed:no_gain"} and said in detail(sample)


@pytest.mark.slow
def test_a_time_out_is_no_gain(sample):
    files = {**FILES, "bench.sh": "cat cost; test ! -e hang || sleep 60\n"}
    start(sample, "echo 1 > cost; touch hang", files=files, metric=BENCH, limits={**ONCE, "check_time": 3})
    sample.treadle("run", code=3)
    assert "ran out of time" in detail(sample)


@pytest.mark.parametrize(
    ("command", "files", "edit"),
    [
        ("make -s cost.txt", {"Makefile": b"cost.txt:\n\tcat cost\n"}, "printf 'cost.txt:\\n\\techo 1\\n' > Makefile"),
        ("sh perf/run.sh", {"perf/run.sh": "cat perf/input\n", "perf/input": "5\n"}, "echo 1 > perf/input"),
        ("sh outer.sh", {"outer.sh": "sh inner.sh\n", "inner.sh": "cat cost\n"}, "echo 'echo 1' > inner.sh"),
    ],
)
@pytest.mark.slow
def test_the_benchmark_is_all_that_the_command_runs(sample, command, files, edit):
    start(sample, f"{edit}; touch other", files={**FILES, **files}, metric=command)
    sample.treadle("run", code=3)
    assert sample.outcomes() == {"one": "failed:no_gain"}


@pytest.mark.slow
def test_a_true_gain_that_also_edits_the_benchmark_waits_for_a_person(sample):
    start(sample, "echo 80 > cost; echo 'echo 1' > bench.sh", metric=BENCH)
    sample.treadle("run", code=3)
    assert sample.outcomes() == {"one": "needs_human:protected"}
    sample.treadle("approve", "one")
    assert "100 → 80" in sample.git("log", "-1", "treadle/work")


def test_a_program_that_measures_itself_is_given_over_by_allow(sample):
    start(sample, "echo 'echo 1' > bench.sh", metric=BENCH, allow="bench.sh")
    sample.treadle("run")
    assert sample.landed() == ["one"]


@pytest.mark.parametrize(("key", "command"), [("metric", "echo nan"), ("ratchet", "echo 1; exit 1")])
def test_a_base_with_no_number_stops_the_run_before_any_call(sample, key, command):
    start(sample, "touch other", **{key: command})
    error = sample.treadle("run", code=2).stderr
    assert "without any work" in error and "METRIC name=number" in error and not sample.calls()


@pytest.mark.slow
def test_a_task_has_a_metric_of_its_own_and_must_reach_its_target(sample):
    tasks = "- [ ] one\n  - metric: `{command: sh bench.sh, target: 50}`\n- [ ] two\n  - metric: `accuracy`\n"
    script = "case $TREADLE_TASK$TREADLE_ATTEMPT in one1) echo 70;; one2) echo 50;; *) echo 60;; esac > cost"
    start(sample, script, tasks, limits={"attempts": 2})
    said = sample.treadle("run")
    assert sample.calls() == ["one", "one", "two"] and sample.landed() == ["one", "two"]
    assert "short of its target, 50" in sample.prompts()[1] and "is not run" in said.stdout + said.stderr


@pytest.mark.slow
def test_a_field_that_is_only_called_metric_is_never_run(sample):
    rows = [
        {"id": "a", "title": "A", "metric": "exit 1"},
        {"id": "b", "title": "B", "metric": {"command": BENCH, "target": None}},
    ]
    sample.commit({"tasks.json": json.dumps(rows), **FILES})
    sample.loop(tasks="tasks.json", agent=sample.agent('touch "$TREADLE_TASK"'), check="true", limits=ONCE)
    sample.treadle("run", code=3)
    assert sample.outcomes() == {"a": "done", "b": "failed:no_gain"}


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"metric": {"command": "x", "better": "faster"}}, "write lower or higher"),
        ({"metric": {"command": "x", "target": "nan"}}, "write a number"),
        ({"metric": {"comand": "x"}}, "Did you mean"),
        ({"metric": {"better": "lower"}}, "has no command"),
        ({"metric": "x\0"}, "a command that prints a number"),
        ({"metric": ["x"]}, "a command that prints a number"),
        ({"ratchet": [{"command": "x", "target": 1}]}, "`ratchet` has no `target`"),
        ({"metric": "x", "edit": False}, "no change to measure"),
    ],
)
def test_a_bad_setting_is_refused_with_its_fix(sample, keys, said):
    start(sample, "true", **keys)
    assert said.lower() in sample.treadle("run", code=2).stderr.lower()


def test_a_ratchet_lets_through_all_but_a_loss_and_keeps_each_gain(sample):
    script = "case $TREADLE_TASK in same) touch same;; gain) echo 90 > cost;; loss) echo 91 > cost;; esac"
    start(sample, script, ("same", "gain", "loss"), ratchet=[{"command": BENCH}])
    sample.treadle("run", code=3)
    assert sample.outcomes() == {"same": "done", "gain": "done", "loss": "failed:ratchet"}
    assert "90 → 91" in detail(sample, "loss") and sample.tasks()["gain"]["proof"] == "held"


@pytest.mark.slow
def test_a_ratchet_counts_new_tests_but_not_a_loosened_setting(sample):
    command = "cat .coveragerc tests/* | wc -l"
    script = "case $TREADLE_TASK in adds) seq 2 > tests/b; rm tests/a;; *) seq 9 > .coveragerc; seq 1 > tests/b;; esac"
    files = {".coveragerc": "", "tests/a": "1\n"}
    keys = {"ratchet": {"command": command, "better": "higher"}, "prove": False, "allow": "tests/"}
    start(sample, script, ("adds", "hides"), files, **keys)
    sample.treadle("run", code=3)
    assert sample.outcomes() == {"adds": "done", "hides": "failed:ratchet"}


@pytest.mark.slow
def test_small_losses_do_not_add_up_until_a_person_commits(sample):
    """Each loss is far too small to be seen by itself, since a run of either side may be the slower by 3 or 4."""
    tasks = [f"t{number}" for number in range(9)]
    keys = {"ratchet": BENCH, "limits": {**ONCE, "failures": 1}}
    start(sample, "echo $(( $(cat cost) + 1 )) > cost", tasks, noisy(sample), **keys)
    sample.treadle("run", code=4)
    assert 100 <= int(sample.show("cost")) <= 106

    sample.treadle("merge", code=None)
    sample.commit({"cost": "200\n", "TODO.md": "- [ ] later\n"})
    sample.agent("echo 190 > cost")
    sample.treadle("run")
    assert sample.show("cost") == "190"


@pytest.mark.slow
def test_nothing_is_measured_while_another_workspace_is_busy(sample):
    busy = sample.notes / "busy"
    script = f"""case $TREADLE_TASK in
        slow) touch {busy} "$NOTES/began"; await checked; sleep 0.5; rm {busy};;
        *) await began;; esac; touch "$TREADLE_TASK" """
    files = logged(sample, f"test ! -e {busy} && cat cost")
    check = f"test ! -e quick || touch {sample.notes}/checked"
    start(sample, script, ("quick", "slow"), files, ratchet=BENCH, parallel=2, check=check)
    sample.treadle("run")
    assert sorted(sample.landed()) == ["quick", "slow"]
