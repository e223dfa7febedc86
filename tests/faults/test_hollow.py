"""Tests that fail on the old source for no good reason, and honest ones that look like them."""

import pytest
from support.scenes import JUNIT, PYTEST, put, says

from treadle.gates import hollow
from treadle.test_source import tests

OLD = "def net(gross):\n    return gross\n"
NEW = "def net(gross):\n    return round(gross / 1.1)\n"
STUB = OLD + "\ndef tax(gross):\n    pass\n"
ZERO = "import shop\n\ndef test_zero():\n    assert shop.net(0) == 0\n"
SHOP = {"shop.py": OLD, "tests/test_shop.py": ZERO}
UNITTEST = "python -m unittest discover -v -s tests"


def flaw(ending, *lines, head=""):
    opening, close = {
        "py": ("def test_a(self):", ""),
        "ts": ("it('a', async () => {", "});"),
        "go": ("func TestA(t *testing.T) {", "}"),
        "rs": ("#[test]\nfn a() {", "}"),
        "rb": ("it 'a' do", "end"),
    }[ending]
    text = "\n".join((head, opening, *(f"    {line}" for line in lines), close))
    file = tests.TestFile(f"a_test.{ending}", text.encode())
    return hollow.flaw_without_stubs(file.tests[0], [f"src/shop.{ending}", "README.md"])


@pytest.mark.parametrize(
    ("why", "test"),
    [
        ("constants", ("ts", "const x: Inline = 'inline';", "expect(x).toBe('inline');")),
        ("constants", ("ts", "const o: Options = { deep: 1, n: 2 };", "expect(o.n).toBe(2);")),
        ("constants", ("ts", "const o = { n: 2 } as Options;", "expect(o).toEqual({ n: 2 });")),
        ("constants", ("py", "rate: Rate = 0.1", "self.assertEqual(rate, 0.1)")),
        ("constants", ("py", "from shop import tax", "rows = [1, 2]", "assert len(rows) == 2")),
        ("constants", ("go", "var x Kind = 1", "if x != 1 {", "  t.Fatal(x)", "}")),
        ("constants", ("rs", "let x: Yen = 1;", "assert_eq!(x, 1);")),
        ("exists", ("py", "assert callable(shop.tax)", "assert hasattr(shop, 'tax')")),
        ("exists", ("py", "from shop import tax", "assert tax is not None")),
        ("exists", ("py", "self.assertTrue(inspect.isclass(Cart))", "assert 'tax' in dir(shop)")),
        ("exists", ("ts", "expect(typeof tax).toBe('function');", "expect(shop.tax).toBeDefined();")),
        ("exists", ("ts", "assert.equal(typeof shop.tax, 'function');")),
        ("exists", ("rb", "expect(Shop).to respond_to(:tax)", "expect(1).to eq(1)")),
        ("as text", ("py", "assert 'tax' in inspect.getsource(shop.net)")),
        ("as text", ("py", "text = (ROOT / 'src' / 'shop.py').read_text()", "assert '1.1' in text")),
        ("as text", ("ts", "expect(readFileSync('src/shop.ts', 'utf8')).toContain('tax');")),
    ],
)
def test_a_hollow_test_is_told_from_its_text(why, test):
    assert why in flaw(*test)


@pytest.mark.parametrize(
    "test",
    [
        ("ts", "const x: Inline = format('a');", "expect(x).toBe('inline');"),
        ("ts", "expect(config).toEqual({ config: 1 });"),
        ("ts", "expect(`${price(1)}`).toBe('1');"),
        ("ts", "expectTypeOf<Inline>().toEqualTypeOf<string>();"),
        ("ts", "expect(typeof shop.old).toBe('undefined');"),
        ("ts", "expect(typeof curry(add)).toBe('function');"),
        ("ts", "const x = 1;", "assert.equal(require('./shop').net(x), 1);"),
        ("py", "assert f'{shop.net(1)}' == '1'"),
        ("py", "rows = []", "fill(rows)", "assert rows == [1]"),
        ("py", "total = self.total", "assert total == 1"),
        ("py", "found = find('a')", "assert found is not None"),
        ("py", "assert not hasattr(shop, 'gross')"),
        ("py", "self.assertFalse(hasattr(shop, 'gross'))"),
        ("py", "assert callable(tax)", "assert tax(110) == 10"),
        ("py", "assert RATE == 0.1"),
        ("py", "t = take(2)", "self.assertEqual(t, [0, 1])"),
        ("py", "assert 'tax' in open('README.md').read()"),
        ("py", "assert run(['python', 'src/shop.py']).stdout == '1'"),
        ("py", "generate(tmp_path)", "assert 'tax' in open(tmp_path / 'shop.py').read()"),
        ("py", "assert 税込(100) == 110"),
        ("go", "x := Net(1)", "if x != 1 {", "  t.Fatal(x)", "}"),
    ],
)
def test_an_honest_test_is_not_taken_for_one(test):
    assert flaw(*test) == ""


@pytest.mark.parametrize(("mark", "is_off"), [("test.failing", True), ("it.fails", True), ("it.skipIf(ci)", False)])
def test_a_known_failure_counts_as_turned_off(mark, is_off):
    assert tests.TestFile("a.test.js", f"{mark}('a', t => {{\n  t.is(f(), 1);\n}});".encode()).tests[0].is_off == is_off


def test_a_helper_may_be_named_test():
    assert flaw("ts", "test({ valid: ['a'] });", head="import test from './testFunctions';") == ""
    assert flaw("ts", "test({ given: 2, expect: 1 });", head="function test(o) {\n  assert(f() === o.expect);\n}") == ""
    file = tests.TestFile("a.spec.ts", b"import { test } from './test-base';\ntest('a', () => {\n  go();\n});")
    assert hollow.flaw_without_stubs(file.tests[0], []) == hollow.NO_ASSERTION


def test_a_function_of_the_project_may_be_named_like_an_assertion():
    line = "expect(isEqual([1], [1])).toBe(true);"
    assert flaw("ts", line, head="import {\n  isEqual,\n} from './index.js';") == ""
    assert flaw("ts", "equal(1, 1);", head="import { equal } from 'node:assert';") == hollow.NO_ASSERTION


@pytest.mark.slow
@pytest.mark.parametrize("check", [JUNIT, "sh -c 'pytest -q > /dev/null'"])
@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("rate = 1\n    assert rate == 1", "their own constants"),
        ("assert callable(tax)", "that a name exists"),
        ("assert net(1) == 1", "import tax, and assert nothing"),
        ("tax(110)", "assert nothing:"),
    ],
)
def test_where_a_name_can_get_no_stub_the_text_of_the_tests_decides(scene, check, body, why):
    hidden = OLD + "import sys, types\nsys.modules['shop'] = types.SimpleNamespace(net=net)\n"
    test = f"from shop import (\n    net,\n    tax,\n)\ndef test_tax():\n    {body}\n"
    edit = {"shop.py": STUB, "tests/test_tax.py": test}
    assert scene.one_try(put(edit), SHOP | {"shop.py": hidden}, check=check) == "failed:unproved"
    assert why in scene.detail()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tax", "tax as vat"])
def test_an_unused_import_beside_a_used_one_does_no_harm(scene, name):
    test = f"from shop import RATE, {name}\ndef test_tax():\n    assert {name[-3:]}(110) == 10\n"
    edit = {"shop.py": "RATE = 1\n" + STUB.replace("pass", "return 10"), "tests/test_tax.py": test}
    assert scene.one_try(put(edit), SHOP, check=JUNIT) == "done"


@pytest.mark.slow
@pytest.mark.parametrize("check", [JUNIT, PYTEST])
def test_an_old_test_that_flakes_on_the_old_source_proves_nothing(scene, check):
    runs = f"{scene.notes}/runs"
    flaky = (
        ZERO + f"\ndef test_clock():\n    open('{runs}', 'a').write('x')\n    assert open('{runs}').read() != 'xxxx'\n"
    )
    edit = {
        "shop.py": OLD + "# todo\n",
        "tests/test_shop.py": flaky + "\ndef test_one():\n    assert shop.net(1) == 1\n",
    }
    assert scene.one_try(put(edit), SHOP | {"tests/test_shop.py": flaky}, check=check) == "failed:unproved"
    assert "test_clock" in "".join(log.read_text() for log in scene.logs() if "old-source" in log.name)


@pytest.mark.slow
@pytest.mark.parametrize("check", [JUNIT, PYTEST])
@pytest.mark.parametrize(
    ("source", "patch", "outcome"),
    [
        (OLD.replace("gross\n", "gross + 1\n"), "shop.net = lambda gross: gross", "needs_human:tests_changed"),
        (OLD, "shop.DEBUG = True", "done"),
    ],
)
def test_a_new_file_of_tests_cannot_prop_up_the_old_ones(scene, check, source, patch, outcome):
    test = f"import shop\n{patch}\ndef test_tax():\n    assert shop.tax(110) == 10\n"
    edit = {"shop.py": source + "def tax(gross):\n    return 10\n", "tests/test_a.py": test}
    assert scene.one_try(put(edit), SHOP, check=check) == outcome


@pytest.mark.parametrize("check", [JUNIT.replace("pytest", "pytest -k nothing") + " || true", f"{UNITTEST} || true"])
def test_a_check_that_finds_none_of_the_tests_stops_the_run_before_any_call(scene, check):
    scene.start_with(["a"], put({"shop.py": NEW}) + says(untestable="Tidied"), SHOP, check=check)
    assert "runs no test, though tests/test_shop.py has some" in scene.treadle("run", code=2).stderr
    assert scene.prompts() == []
    assert scene.outcomes() == {"a": "pending"}


def test_a_project_with_no_test_yet_may_be_given_its_first(scene):
    files = {"shop.py": OLD, "tests/helpers.py": "RATE = 1.1\n"}
    edit = {"shop.py": NEW, "tests/test_shop.py": ZERO.replace("0) == 0", "11) == 10")}
    assert scene.one_try(put(edit), files, check=f"{JUNIT} || test $? = 5") == "done"
