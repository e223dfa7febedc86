"""What is concluded from a check's text must be true of what /bin/sh does with it."""

import itertools
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from treadle.lint.demands import demands_of
from treadle.lint.facts import File, SideEffects
from treadle.lint.search import Search


def about_files(check):
    return {
        (about.path if isinstance(about, File) else about.patterns[0], holds)
        for about, holds, _ in demands_of(check).facts
        if isinstance(about, File | Search)
    }


@pytest.mark.parametrize(
    "check",
    [
        "! grep -rq old src",
        "! git grep -qi -e old -- src ':!docs'",
        "! rg -q --glob '*.py' old",
        "!  egrep --recursive old src >/dev/null 2>&1",
        'test -z "$(git grep old)"',
        '[ -z "`grep -r old src`" ]',
        "[[ -z $(rg old) ]]",
        '[ ! -n "$(git grep old || true)" ]',
        '[ "$(git grep -l old)" = "" ]',
        "[ $(grep -r old src | wc -l) -eq 0 ]",
        "test 0 = \"$(git grep old | wc -l | tr -d ' ')\"",
        "[ $(grep -c old a.txt) -lt 1 ]",
        "git grep old | wc -l | grep -qx 0",
        "grep -rq old src && exit 1; exit 0",
        "grep -rq old src && exit 1 || true",
        "grep -rq old src && { echo left; exit 1; } || echo fine",
        "if git grep old; then exit 1; fi",
        "if ! git grep old; then :; else false; fi",
        "make test && ! git grep old > /dev/null | grep -q . || exit 1; ! git grep old",
        "! git grep old | grep -q .",
        "! git grep old || exit 1; make test",
        "set -e\nfound=$(git grep old | wc -l)\ntest $found = 0\nmake test",
        "git grep -q old; test $? -ne 0",
    ],
)
def test_ways_to_say_that_nothing_may_match(check):
    assert about_files(check) == {("old", False)}


@pytest.mark.parametrize(
    "check",
    [
        "! grep -rq old src; make test",  # only the last status counts
        "! grep -rq old src || make test",
        "! grep -rv old src",
        "! grep -rL old src",
        '! grep -r "$WORD" src',
        "! grep -r old /etc",
        "! grep -r old ../other",
        "! git grep old HEAD~1 -- src",
        "! git grep -O'touch x' old",
        "! rg --pre ./script old",
        "! make 2>&1 | grep old",
        "! grep -r old src | sed 1d | grep .",
        "cd $DIR && ! grep -r old .",
        "for f in a b; do ! grep old $f; done",
        "[ $(git grep old | wc -l) -le 3 ]",
    ],
)
def test_nothing_is_concluded_from_what_is_not_certain(check):
    assert not about_files(check)


@pytest.mark.parametrize(
    "check",
    ["make test || true", "make test; echo done", "make test | tee log", 'test -z "$(grep -rq old src)"', "exit 0"],
)
def test_checks_that_cannot_fail(check):
    assert not demands_of(check).can_fail


@pytest.mark.parametrize("check", ["set -e; make test; echo done", "set -o pipefail; make test | tee log", "a &"])
def test_checks_that_only_look_so(check):
    assert demands_of(check).can_fail


def test_a_pattern_never_becomes_an_option():
    (fact,) = demands_of("! rg -g '' -e --files").facts
    assert fact.about.arguments() == ["-g", "", "-e", "--files"]


def test_a_check_too_tangled_to_follow_demands_nothing():
    assert not demands_of("; ".join(f"test -e f{n}" for n in range(40))).facts
    assert not demands_of("(" * 3000 + "true" + " )" * 3000).facts


ATOMS = [
    *("grep -q x a", "grep x a >/dev/null", "grep x a | head -1", "grep x a | grep -q .", "test -f b", "[ ! -e b ]"),
    *('test -z "$(grep x a)"', "[ $(grep x a | wc -l) -gt 0 ]", "[ $(grep -c x a) = 0 ]", "[ -f b -a -e b ]"),
    *("true", "false", "exit 1", "exit 0", "exit", "set -e", "[ $? -eq 0 ]", "echo hi 2>/dev/null | cat"),
]
SHAPES = ["{} && {}", "{} || {}", "{}; {}", "( {} ) && {}", "! ( {} ) || {}", "{{ {}; }} || {}", "if {}; then {}; fi"]
SCRIPTS = st.recursive(
    st.sampled_from([*ATOMS, *(f"! {atom}" for atom in ATOMS)]),
    lambda inner: st.builds(str.format, st.sampled_from(SHAPES), inner, inner),
    max_leaves=6,
)


@pytest.mark.slow
def test_conclusions_agree_with_the_shell(tmp_path):
    worlds = list(itertools.product((True, False), repeat=2))
    for found, there in worlds:
        (folder := tmp_path / f"{found}-{there}").mkdir()
        (folder / "a").write_text("x\n" if found else "y\n")
        (folder / ("b" if there else "c")).touch()

    @settings(max_examples=200)
    @given(SCRIPTS)
    def agrees(check):
        demands = demands_of(check)
        for found, there in worlds:
            done = subprocess.run(["/bin/sh", "-c", check], cwd=tmp_path / f"{found}-{there}", capture_output=True)
            assert demands.can_fail if done.returncode else demands.can_pass
            for about, holds, side_effects in () if done.returncode else demands.facts:
                if isinstance(about, File | Search) and side_effects == SideEffects.NOTHING:
                    assert holds == (there if isinstance(about, File) else found)

    agrees()
