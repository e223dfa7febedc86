"""A loop's front matter and the user's limits, as people type and paste them."""

import pytest

from treadle.config.keys import parse_loop
from treadle.config.user import limits_file, user_limits
from treadle.errors import TreadleError

CLEAN = "---\ntasks: TODO.md\nagent: cat\nlimits:\n  calls: 5\n---\n"


def test_no_break_spaces_are_spaces():
    assert parse_loop(CLEAN.replace(" ", "\u00a0"), "a", "a.md") == parse_loop(CLEAN, "a", "a.md")


@pytest.mark.parametrize("typed", ["tasks:TODO.md", "tasks：TODO.md", "tasks:\u3000TODO.md", "tasks： TODO.md"])
def test_a_line_that_is_no_key_is_named_itself(typed):
    with pytest.raises(TreadleError, match=r"(?s)a.md:2: .*write `tasks: TODO.md`"):
        parse_loop(CLEAN.replace("tasks: TODO.md", typed), "a", "a.md")


@pytest.mark.parametrize(
    ("text", "words"), [("agents: " + "[" * 5000, "50 levels"), ("agents: 1\nagents: 2", ":2: .*given twice")]
)
def test_a_broken_limits_file_is_refused_as_a_loop_file_is(text, words):
    limits_file().parent.mkdir(parents=True, exist_ok=True)
    limits_file().write_text(text)
    with pytest.raises(TreadleError, match=words):
        user_limits()
