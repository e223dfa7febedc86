"""The reader of shell: a line's commands, what their launchers start, and which files a check runs."""

import pytest

from treadle.gates.scripts import Scripts, only_searches
from treadle.git.repo import Repo
from treadle.shell.commands import commands_in
from treadle.shell.launchers import launch_of
from treadle.shell.steps import line_of, steps_of


@pytest.mark.parametrize(
    "line",
    [
        "A=1 pytest -k 'a b' 2>&1 | tail -3",
        'export CI=1 PATH="$PWD/bin:$PATH" && jest --out="${X:-/dev/null}"',
        "mvn test; code=$?; find . -exec cat {} + >out; test $code = 0",
        "[ -f x ] || 試験 --名前=値",
    ],
)
def test_a_row_of_commands_is_put_together_as_it_was_typed(line):
    assert line_of(steps_of(line)) == line


@pytest.mark.parametrize(
    "line", ["a & b", "(a)", "! a", "a # b", "a `b`", "a $(b)", "if a; then b; fi", "a <<X\nb\nX", "a >b c", "a 'b", ""]
)
def test_anything_more_has_no_steps(line):
    assert steps_of(line) == []


def test_commands_are_found_at_any_depth():
    found = commands_in('for f in a b; do A=1 sh "$f" <in || echo "$(date -u)" >log x; done # rm')
    assert found == [(["sh", "$f"], ["in"]), (["echo", "$(date -u)", "x"], []), (["date", "-u"], [])]
    assert commands_in("echo 'open") is None


@pytest.mark.parametrize(
    ("line", "kind", "program"),
    [
        ("bash -euo pipefail ci.sh x", "script", "ci.sh"),
        ("nice -n 5 env -u X A=1 timeout -k 1 5m ./ci.sh", "program", "./ci.sh"),
        ("xvfb-run -s '-screen 0' uv run --with six python3.12 -W error -m pytest", "module", "pytest"),
        ("python -m coverage run --source shop check.py", "script", "check.py"),
        ("bundle exec ruby -Ilib run.rb", "script", "run.rb"),
        ("uv tool run --from ruff==0.9 ruff check .", "program", "ruff"),
        ("uv tool install ruff", "program", "uv"),
        ("sh -ec 'a b'", "shell_code", "a b"),
        ("bash -n ci.sh", "parsed", "ci.sh"),
        ("npm install jest", "program", "npm"),
        ("docker run image pytest", "program", "docker"),
    ],
)
def test_launchers_lead_to_the_program(line, kind, program):
    words = commands_in(line)[0].words
    launch = launch_of(words)
    assert (launch.kind, words[launch.places[-1]]) == (kind, program)


FILES = {
    "Makefile": "all:\n\t@bash -o pipefail \\\n\t  ci.sh\n\t$(CC) app.c\n",
    "package.json": '{"scripts": {"test": "nice ./ci.sh"}}',
    "outer.sh": "#!/bin/sh\nif true; then\n  wrap ./ci.sh app.c\nfi\n",
}
RUN = [
    *("bash -o pipefail ci.sh", "nice ./ci.sh", "env -u X sh ci.sh", "xvfb-run -a ./ci.sh", "coverage run ci.sh"),
    *(
        "make",
        "npm test",
        "sh -c 'true && . ./ci.sh'",
        "x=$(sh ci.sh)",
        "cd sub && sh ../ci.sh",
        "time flock l ./ci.sh",
    ),
]
MAY_RUN = [
    *(
        "wrap --fast ci.sh",
        "wrap --script=ci.sh",
        "sh < ci.sh",
        "cat ci.sh | sh",
        'sh -c "$(cat ci.sh)"',
        "sh outer.sh",
    ),
    *("docker run -v .:/app image sh -c 'sh /app/ci.sh'", "for f in *.sh; do sh $f; done", 'sh "$PWD/ci.sh"'),
    *("env --new-option test ci.sh", "./wrap.sh ci.sh", "echo ci.sh | xargs sh", "wrap ci.sh 'open"),
]
ONLY_READ = ["grep -q x ci.sh", "bash -n ci.sh", "uv run shellcheck ci.sh && wrap other.sh", "test -x ci.sh"]


def test_a_file_that_a_check_names_is_only_read_if_the_program_is_known_for_that(sample):
    base = sample.commit(FILES)
    objects = Repo.find(sample.root).objects
    read = {check: Scripts(objects, base, [check]) for check in (*RUN, *MAY_RUN, *ONLY_READ)}
    assert [check for check, scripts in read.items() if "ci.sh" in scripts.run] == RUN
    assert [check for check in (*MAY_RUN, *ONLY_READ) if read[check].may_run("ci.sh")] == MAY_RUN
    assert not any(scripts.may_run("app.c") for scripts in read.values())


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ("grep -q a b && ! git grep c | rg d", True),
        ("grep -qf patterns b", False),
        ('grep -q "$(make)" b', False),
        ("pytest | grep passed", False),
        ("", False),
    ],
)
def test_a_check_that_only_searches(check, expected):
    assert only_searches(check) is expected
