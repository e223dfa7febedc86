"""Tasks that add lines next to each other can be taken apart. Anything else is a conflict."""

import pytest
from support.mornings import listed
from support.scenes import task

from treadle.stack.neighbours import side_by_side

A, B, METHOD = "class A:\n    a = 1\n", "class B:\n    b = 2\n", "    more = 3\n"


@pytest.mark.parametrize(
    ("ours", "before", "theirs", "resolved"),
    [
        ("", A, A + B, B),
        ("", A, B + A, B),
        (A, "", B, A + B),
        (A, "", METHOD, METHOD + A),
        (A + METHOD, A, A + B, A + METHOD + B),
        ("", A, A + METHOD, None),
        ("", A, A.replace("1", "9") + B, None),
        ("", A + B, A + METHOD + B, None),
        ("mine\n", "", B, None),
        ("", "old\n", "old\n" + B, None),
    ],
)
def test_only_lines_that_stand_beside_other_tasks_lines_are_merged(ours, before, theirs, resolved):
    marked = f"top\n<<<<<<< x\n{ours}||||||| y\n{before}=======\n{theirs}>>>>>>> z\nend\n"
    merged = side_by_side(marked.encode(), (A + B + METHOD).encode().splitlines(keepends=True))
    assert merged == (resolved and f"top\n{resolved}end\n".encode())


APPEND = """printf '\\ndef test_%s():\\n    one\\n    two\\n    three\\n' $TREADLE_TASK >> shared"""


def names_in(scene):
    return [line[9] for line in scene.show("shared", "main").split("\n") if line.startswith("def")]


def test_tasks_that_append_to_one_file_are_merged_in_any_order_with_no_call(scene):
    scene.start_with(list("abcd"), APPEND, {"shared": "top\n"})
    scene.treadle("run")
    assert not scene.treadle("merge", "--only", "b", "d").stderr
    assert (names_in(scene), listed(scene)) == (list("bd"), (set("ac"), {}))
    scene.treadle("merge", "--only", "c")
    scene.treadle("run")
    scene.treadle("merge")
    assert (sorted(names_in(scene)), scene.calls()) == (list("abcd"), list("abcd"))
    assert scene.show("shared", "main").count("    one\n    two\n    three") == 4


@pytest.mark.slow
def test_one_conflict_withholds_no_task_that_only_appends_after_it(scene):
    script = f"grep -q test_$TREADLE_TASK shared || {APPEND}; [ $TREADLE_TASK != a ] || echo agent > model"
    scene.start_with(task("a") + task("b", after="a") + task("c"), script, {"shared": "top\n", "model": ""})
    scene.treadle("run")
    scene.commit({"model": "mine\n"})
    assert listed(scene) == ({"c"}, {"a": "conflict", "b": "after"})
    scene.treadle("merge")
    scene.treadle("run")
    scene.treadle("merge")
    assert (sorted(names_in(scene)), scene.calls()) == (list("abc"), list("abca"))
