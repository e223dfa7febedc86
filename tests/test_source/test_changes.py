"""What is new in a file of tests."""

import pytest

from treadle.test_source import changes, tests


def change(path, old, new):
    return changes.TestFileChange(tests.TestFile(path, old.encode()), tests.TestFile(path, new.encode()))


@pytest.mark.parametrize(
    ("path", "test", "mark"),
    [
        ("a.js", "test%s('NAME', t => {\n  go()\n})\n", ".failing"),
        ("a.ts", "it%s('NAME', () => {\n  go()\n})\n", ".fails"),
        ("a.rb", "it 'NAME' do\r\n%s  go\r\nend\r\n", "  pending 'later'\r\n"),
        ("a.py", "%sdef test_NAME(self):\n    go()\n", "@unittest.expectedFailure\n"),
    ],
)
def test_only_the_marks_that_were_dropped_are_taken_away(path, test, mark):
    rest = test.replace("NAME", "other") % mark
    old, new = (test % mark + rest).encode(), (test % "" + rest).encode()
    assert changes.without_dropped_marks(path, old, new) == new
    assert changes.without_dropped_marks(path, new, old) == new


SCRIPT = "const { units } = require('./a')\nit('a', () => expect(units).toEqual([%s]))\n"
GO = "func TestA(t *testing.T) {\n\tcheck(t, []row{\n\t\t{1, 2},\n%s\t})\n}\n"


@pytest.mark.parametrize(
    ("path", "old", "new", "extends"),
    [
        ("a.js", SCRIPT % "'g'", SCRIPT % '"g", { n: 1 }', True),
        ("a.js", SCRIPT % "'g'", SCRIPT % "'g'" + "describe('b', () => { it('c', () => go()) })", True),
        ("a.js", SCRIPT % "'g'", SCRIPT % "'kg'", False),
        ("a.js", SCRIPT % "'g'", SCRIPT % "'g', ...units", False),
        ("a.js", SCRIPT % "'g'", (SCRIPT % "'g'").replace("./a", "./fake"), False),
        ("a.js", SCRIPT % "'g'", SCRIPT % "'g'" + "units.pop()", False),
        ("a_test.go", GO % "", GO % "\t\t{3, 4},\n", True),
        ("a_test.go", GO % "\t\t{3, 4},\n", GO % "", False),
    ],
)
def test_a_file_only_extends_if_it_gains_nothing_but_tests_and_constants_in_lists(path, old, new, extends):
    assert change(path, old, new).only_extends == extends


@pytest.mark.parametrize(
    ("added", "patches", "acts"),
    [
        ("shop.RATE = 0", True, False),
        ("def test_b():\n    setattr(shop, 'a', 1)", True, False),
        ("def test_b(monkeypatch):\n    monkeypatch.setattr(shop, 'a', 1)  # shop.a = 1", False, False),
        ("shop.configure()", False, True),
        ("if __name__ == '__main__':\n    unittest.main()", False, False),
    ],
)
def test_what_may_reach_other_files(added, patches, acts):
    edit = change("test_a.py", "import shop\n", f"import shop\n{added}\n")
    assert (edit.patches, edit.acts_when_loaded) == (patches, acts)
