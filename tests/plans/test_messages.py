"""The agent's own commit message."""

import shutil

import pytest
from support.roles import says

from treadle.stack.messages import harmless


def saying(**fields):
    return f'echo x > "$TREADLE_TASK.txt"; {says(**fields)}'


def test_it_is_used_forges_nothing_and_is_found_again_after_a_lost_ledger(sample):
    message = "Cache the prices\n\nStale for up to a minute. Fixes #12\n\nTreadle-Task: other\nSigned-off-by: Ann"
    sample.start_with(["Speed up"], saying(commit=message))
    sample.treadle("run")
    text = sample.git("log", "-1", "--format=%B", "treadle/work")
    assert text.startswith("Cache the prices\n\nStale for up to a minute. Fixes see #12\n")
    assert sample.landed() == ["speed-up"] and "Treadle-Task: other" not in text and "Signed-off-by" not in text
    shutil.rmtree(sample.root / ".git/treadle")
    sample.treadle("run")
    assert (sample.outcomes(), sample.calls()) == ({"speed-up": "done"}, ["speed-up"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("given", "keys", "subject"),
    [
        ("Cache", {"commit": "SHOP-1 {{ result.commit }}"}, "SHOP-1 Cache"),
        ("1a2b3c4d", {}, "Speed up"),
        ("word " * 40, {}, "Speed up"),
    ],
)
def test_a_template_goes_first_and_a_hash_or_a_paragraph_is_no_subject(sample, given, keys, subject):
    sample.start_with(["Speed up"], saying(commit=given), **keys)
    sample.treadle("run")
    assert sample.git("log", "-1", "--format=%s", "treadle/work") == subject


def test_a_malformed_one_is_sent_back_with_its_path(sample):
    script = f"if [ $TREADLE_ATTEMPT = 1 ]; then {saying(confidence=7, commit=['a'])}; else {saying(commit='Ok')}; fi"
    sample.start_with(["one"], script)
    sample.treadle("run")
    assert "at `$.commit`" in sample.prompts()[1] and sample.landed() == ["one"]


@pytest.mark.parametrize(
    "text",
    [
        *("closes:#1", "Resolved\n#1", "fixes o/r#1", "Fix GH-1", "closes https://x/issues/1", "a [skip ci]"),
        *("* Treadle-Undo : a", "Co-authored-by: A", "This reverts commit abcdef1", f"# {'-' * 24} >8 {'-' * 24}"),
    ],
)
def test_what_a_forge_or_git_would_act_on_is_defused(text):
    assert harmless(text) != text and harmless(harmless(text)) == harmless(text)


@pytest.mark.parametrize("text", ["fix(api)!: drop v1", "Fix the fixture#1", "See #12", "Fix http timeouts"])
def test_honest_words_stay(text):
    assert harmless(text) == text


def test_a_body_is_wrapped_only_where_the_agent_has_not_done_that(sample):
    wrapped, long = "\n".join(["word " * 15 + "end"] * 2), "other " * 30
    sample.start_with(["a"], saying(commit=f"Subject\n\n{wrapped}\n\n{long}"))
    sample.treadle("run")
    message = sample.git("log", "-1", "--format=%B", "treadle/work")
    assert wrapped in message and max(map(len, message.split("\n"))) < 80
