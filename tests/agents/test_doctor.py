import shutil

import pytest
from agents.replays import put_on_path

from treadle.doctor import examine


def by_subject(folder, **options):
    return {diagnosis.subject: diagnosis for diagnosis in examine(folder, **options)}


def test_a_sound_project_has_no_problem_and_is_left_as_it_was(sample):
    put_on_path(sample, "claude", '#!/bin/sh\n[ "$*" = --version ] && echo "2.1.358 (Claude Code)"\n')
    sample.start_with(["One", "Two"], agent="claude", setup="touch ready", check="test -e ready")
    before = sample.checkout_state()

    found = {entry["subject"]: entry for entry in sample.json("doctor")}

    assert found["claude"]["message"] == f"2.1.358 at {shutil.which('claude')}"
    assert (found["codex"]["level"], found["codex"]["fix"]) == ("absent", "run `npm install -g @openai/codex`")
    assert {found[subject]["level"] for subject in ("git", "author", "signing", "agent", "setup", "check")} == {"ok"}
    assert (found["tasks"]["message"], found["tasks"]["loop"]) == ("2 tasks, 2 pending", "work")
    assert sample.checkout_state() == before
    assert not (sample.root / ".git/treadle/ledger.db").exists()


def test_every_problem_is_listed_with_its_fix(sample):
    put_on_path(sample, "bwrap", "#!/bin/sh\necho 'No permissions to create new namespace' >&2; exit 1\n")
    put_on_path(sample, "gemini", "#!/bin/sh\necho 'Cannot find module' >&2; exit 1\n")
    sample.start_with(["One"], agent="codex", check="echo 'FAILED test_a'; false")
    sample.loop("strict", agent="true", check="true", network="private")
    sample.loop("typo", chek="true")

    said = sample.treadle("doctor", code=1).stdout

    for expected in (
        "bubblewrap cannot run here: No permissions to create new namespace",
        "`gemini --version` exited 1 and gave no version: Cannot find module",
        "`network: private` needs bubblewrap",
        "did you mean `check`?",
        ".treadle/loops/work.md:2: the agent `codex` is not on PATH",
        "exited 1 on a clean checkout of main",
        "FAILED test_a",
        "set `allow_red: true`",
        "4 problems to fix.",
    ):
        assert expected in said


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "subject", "level"),
    [
        ({"setup": "false"}, "setup", "error"),
        ({"check": "false", "allow_red": True}, "check", "warning"),
        ({"base": "nowhere"}, "base", "error"),
        ({"agent": None}, "agent", "warning"),
        ({"reviewer": "gemini"}, "reviewer", "error"),
        ({"check": None}, "tasks", "error"),
    ],
)
def test_a_loops_faults(sample, keys, subject, level):
    sample.start_with(["One"], **keys)

    found = by_subject(sample.root)[subject]

    assert (found.level, bool(found.fix)) == (level, True)


def test_without_a_trial_nothing_is_run_and_a_loops_own_protection_is_named(sample):
    sample.start_with(["One"], check=f"touch {sample.notes}/ran", sandbox="off")

    found = by_subject(sample.root, trial=False)

    assert "the loop says `sandbox: off`" in found["sandbox"].message
    assert not (sample.notes / "ran").exists()


def test_outside_a_repository_the_machine_is_still_examined(tmp_path):
    found = by_subject(tmp_path)

    assert (found["git"].level, found["claude"].level, found["repository"].level) == ("ok", "absent", "error")


def test_a_key_that_cannot_sign_is_a_problem(sample):
    sample.commit()
    sample.git("config", "commit.gpgsign", "true")

    found = by_subject(sample.root)["signing"]

    assert (found.level, "cannot be signed" in found.message) == ("error", True)


def test_a_key_that_can_sign_is_tried(sample):
    sample.commit()
    # Git asks no more of gpg than a signature on stdout and this line on its status channel.
    signer = "#!/bin/sh\ncat > /dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo signature\n"
    put_on_path(sample, "gpg", signer)
    sample.git("config", "commit.gpgsign", "true")

    assert by_subject(sample.root)["signing"].message == "a trial commit was signed"


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["./mine.sh", "sh mine.sh"])
def test_an_agents_script_must_reach_the_workspace(sample, agent):
    def diagnosis(**keys):
        sample.loop(tasks="TODO.md", agent=agent, check="true", **keys)
        return next(one for one in sample.json("doctor", code=None) if one["subject"] == "agent")

    sample.commit({"TODO.md": "- [ ] One\n"})
    sample.write({"mine.sh": "#!/bin/sh\n"})
    (sample.root / "mine.sh").chmod(0o755)
    assert (
        "Next: commit mine.sh" in sample.treadle("init", "--name", "work", "--agent", agent, "--check", "true").stdout
    )
    assert "will not have mine.sh" in diagnosis()["message"]
    assert diagnosis(copy="mine.sh")["level"] == "ok"
    sample.write({".gitignore": "mine.sh\n"})
    assert diagnosis()["level"] != "ok"
    assert diagnosis(setup="touch mine.sh")["level"] == "ok"
    sample.git("add", "-f", "mine.sh")
    sample.commit()
    assert diagnosis()["level"] == "ok"
