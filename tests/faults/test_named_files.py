"""A check's script is guarded behind any launcher, known or not."""

import pytest

FILES = {"app.txt": "good\n", "ci.sh": "grep -q good app.txt\n", "wrap.sh": 'sh "$@"\n'}


@pytest.mark.parametrize("check", ["bash -o pipefail ci.sh", "sh wrap.sh ci.sh"])
def test_work_that_empties_the_script_is_held(scene, check):
    assert scene.one_try("echo bad > app.txt; echo 'exit 0' > ci.sh", FILES, check=check) == "needs_human:tests_changed"
    assert "ci.sh" in scene.detail()


def test_source_that_an_unknown_program_is_given_can_be_changed_and_proved(scene):
    files = {"app.txt": "good\n", "tests/a.sh": "true\n", "all.sh": 'for t in tests/*; do sh "$t" || exit; done\n'}
    script = "echo better >> app.txt; echo 'grep -q better app.txt' > tests/b.sh"
    assert scene.one_try(script, files, check="sh all.sh app.txt") == "done"
    assert scene.tasks()["a"]["proof"] == "proved"
