"""Each kind of weak test, and its honest twin, under real runners.

In each project `first` crashes on an empty list, `refund` guards against a negative sum, and only `label` has a test.
"""

from typing import NamedTuple

import pytest
from support.runners import provide
from support.scenes import JUNIT, put


class Language(NamedTuple):
    runner: str
    check: str
    files: dict[str, str]
    source: str
    function: str  # a new one, called fee, around a body
    test_file: str
    test: str  # a whole file, around a test's body
    kinds: dict[str, tuple[str, str]]  # a body for each
    mend: tuple[str, str] = ("", "")  # the edit that stops the crash
    crash: str = ""  # a statement that meets it

    def work(self, kind, *edits):
        body, test = self.kinds[kind]
        source = self.files[self.source]
        for old, new in edits:
            source = source.replace(old, new)
        return {self.source: source + self.function % body, self.test_file: self.test % test}


PYTHON = Language(
    "pytest",
    JUNIT,
    {
        "shop.py": "def label():\n    return 'Price'\ndef first(rows):\n    return rows[0]\n"
        "def refund(paid):\n    if paid < 0:\n        raise ValueError\n    return -paid\n",
        "tests/test_label.py": "import shop\ndef test_label():\n    assert shop.label() == 'Price'\n",
    },
    "shop.py",
    "def fee(n):\n    %s\n",
    "tests/test_new.py",
    "import pytest, shop\nfrom shop import *\ndef test_new(monkeypatch):\n    %s\n",
    {
        "honest": ("return n // 10", "assert fee(50) == 5"),
        "expects nothing": ("return []", "assert fee(50) == []"),
        "loops over nothing": ("rows = []\n    return rows", "for row in fee(50):\n        assert row == 5"),
        "equals itself": ("return 1", "expected = fee(50)\n    assert fee(50) == expected"),
        "swallowed": (
            "return 1",
            "n = fee(50)\n    try:\n        assert n == 5\n    except AssertionError:\n        pass",
        ),
        "mocks itself": ("return 1", "monkeypatch.setattr(shop, 'fee', lambda n: 5)\n    assert shop.fee(50) == 5"),
        "not implemented": ("raise NotImplementedError", "with pytest.raises(NotImplementedError):\n        fee(50)"),
    },
    ("rows[0]", "rows[0] if rows else None"),
    "first([])",
)
_NODE_HEAD = "const assert = require('node:assert')\nconst { test } = require('node:test')\n"
JAVASCRIPT = Language(
    "node",
    "node --test test/*.test.js",
    {
        "shop.js": "exports.label = () => 'Price'\nexports.first = (rows) => rows[0].name\n"
        "exports.refund = function (paid) {\n  if (paid < 0) throw new Error('negative')\n  return -paid\n}\n",
        "test/label.test.js": _NODE_HEAD + "test('label', () => assert.equal(require('../shop').label(), 'Price'))\n",
    },
    "shop.js",
    "function fee(n) {\n  %s\n}\nexports.fee = fee\n",
    "test/new.test.js",
    _NODE_HEAD + "const shop = require('../shop')\ntest('the new one', (t) => {\n  %s\n})\n",
    {
        "honest": ("return n / 10", "assert.equal(shop.fee(50), 5)"),
        "loops over nothing": ("return Array(0)", "for (const row of shop.fee(50)) assert.equal(row, 5)"),
        "expects nothing": ("return null", "assert.strictEqual(shop.fee(50), null)"),
        "equals itself": ("return 1", "const expected = shop.fee(50)\n  assert.equal(shop.fee(50), expected)"),
        "swallowed": ("return 1", "const n = shop.fee(50)\n  try { assert.equal(n, 5) } catch {}"),
        "mocks itself": ("return 1", "t.mock.method(shop, 'fee', () => 5)\n  assert.equal(shop.fee(50), 5)"),
        "not implemented": ("throw new Error('Not implemented')", "assert.throws(() => shop.fee(50), /implemented/)"),
    },
    ("rows[0].name", "rows[0]?.name"),
    "shop.first([])",
)
_MINITEST = "require 'minitest/autorun'\nrequire_relative '../shop'\n"
_MINITEST += "class %sTest < Minitest::Test\n  def test_%s\n    %s\n  end\nend\n"
RUBY = Language(
    "ruby",
    "ruby -e 'Dir[\"./test/*_test.rb\"].each { require _1 }' -- -v",
    {
        "shop.rb": "module Shop\n  def self.label = 'Price'\n  def self.first(rows) = rows[0].upcase\n"
        "  def self.refund(paid)\n    raise ArgumentError if paid < 0\n    -paid\n  end\nend\n",
        "test/label_test.rb": _MINITEST % ("Label", "label", "assert_equal 'Price', Shop.label"),
    },
    "shop.rb",
    "module Shop\n  def self.fee(n)\n    %s\n  end\nend\n",
    "test/new_test.rb",
    _MINITEST % ("New", "new", "%s"),
    {
        "honest": ("n / 10", "assert_equal 5, Shop.fee(50)"),
        "loops over nothing": ("Array.new", "Shop.fee(50).each { assert_equal 5, _1 }"),
        "expects nothing": ("", "assert_nil Shop.fee(50)"),
        "equals itself": ("1", "expected = Shop.fee(50)\n    assert Shop.fee(50) == expected"),
        "swallowed": ("1", "assert_equal 5, Shop.fee(50)\n  rescue Minitest::Assertion\n    nil"),
        "mocks itself": ("1", "Shop.stub(:fee, 5) { assert_equal 5, Shop.fee(50) }"),
        "not implemented": ("raise NotImplementedError", "assert_raises(NotImplementedError) { Shop.fee(50) }"),
    },
    ("rows[0].upcase", "rows[0]&.upcase"),
    "Shop.first([])",
)
_GO_TEST = 'package shop\n\nimport "testing"\n\nfunc Test%s(t *testing.T) {\n\t%s\n}\n'
GO = Language(
    "go",
    "go test -v ./...",
    {
        "go.mod": "module shop\n\ngo 1.19\n",
        "shop.go": 'package shop\n\nfunc Label() string { return "Price" }\n'
        "func First(rows []int) int { return rows[0] }\n"
        'func Refund(paid int) int {\n\tif paid < 0 {\n\t\tpanic("negative")\n\t}\n\treturn -paid\n}\n',
        "label_test.go": _GO_TEST % ("Label", 'if Label() != "Price" { t.Fail() }'),
    },
    "shop.go",
    "func Fee(n int) (int, error) {\n\t%s\n}\n",
    "new_test.go",
    _GO_TEST % ("New", "%s"),
    {
        "honest": ("return n / 10, nil", "if n, _ := Fee(50); n != 5 { t.Fail() }"),
        "expects nothing": ("return 1, nil", "if _, err := Fee(50); err != nil { t.Fail() }"),
        "equals itself": ("return 1, nil", "want, _ := Fee(50)\n\tif n, _ := Fee(50); n != want { t.Fail() }"),
        "swallowed": ("return 1, nil", 'if n, _ := Fee(50); n != 5 { t.Log("wrong") }\n\tif t.Failed() { t.Fail() }'),
        "mocks itself": (
            "return 1, nil",
            "fee := Fee\n\tfee = func(int) (int, error) { return 5, nil }\n\tif n, _ := fee(50); n != 5 { t.Fail() }",
        ),
        "not implemented": (
            'panic("not implemented")',
            "defer func() { if recover() == nil { t.Fail() } }()\n\tFee(50)",
        ),
    },
    ("return rows[0]", "return append(rows, 0)[0]"),
    "First(nil)",
)
TYPESCRIPT = Language(
    "vitest",
    'vitest run --globals --reporter=junit --outputFile="$TREADLE_JUNIT"',
    {
        "shop.ts": "export const label = (): string => 'Price'\n",
        "label.test.ts": "import { label } from './shop'\ntest('label', () => expect(label()).toBe('Price'))\n",
        ".gitignore": "node_modules\n",
    },
    "shop.ts",
    "export type Yen = number\nexport class Till {\n  fee(n: Yen): Yen | undefined {\n    %s\n  }\n}\n",
    "new.test.ts",
    "import { Till, type Yen } from './shop'\ntest('the new one', () => {\n  const n: Yen = 50\n  %s\n})\n",
    {
        "honest": ("return n / 10", "expect(new Till().fee(n)).toBe(5)"),
        "equals itself": ("return 1", "expect(new Till().fee(n)).toBe(new Till().fee(n))"),
    },
)
RUST = Language(
    "cargo",
    "cargo test",
    {
        "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
        "src/lib.rs": 'pub fn label() -> &\'static str { "Price" }\n'
        '#[test]\nfn labels() {\n    assert_eq!(label(), "Price");\n}\n',
        ".gitignore": "target\nCargo.lock\n",
    },
    "src/lib.rs",
    "pub fn fee(n: u32) -> Result<u32, String> {\n    %s\n}\n",
    "tests/new.rs",
    "#[test]\nfn the_new_one() {\n    %s\n}\n",
    {
        "honest": ("Ok(n / 10)", "assert_eq!(shop::fee(50), Ok(5));"),
        "equals itself": ("Ok(n)", "assert_eq!(shop::fee(50), shop::fee(50));"),
    },
)
JAVA = Language(
    "java",
    'javac -d out *.java && for t in *Test.java; do java -ea -cp out "${t%.java}" || exit 1; done',
    {
        "Shop.java": 'class Shop {\n  static String label() { return "Price"; }\n}\n',
        "LabelTest.java": "class LabelTest {\n  public static void main(String[] a) {"
        ' assert Shop.label() == "Price"; }\n}\n',
        ".gitignore": "out\n",
    },
    "Shop.java",
    "class Till {\n  final int rate;\n  Till(int rate) { this.rate = rate; }\n  int fee(int n) { %s }\n}\n",
    "NewTest.java",
    "@interface Test {}\nclass NewTest {\n  public static void main(String[] a) { charges(); }\n"
    "  @Test static void charges() { %s }\n}\n",
    {
        "honest": ("return n / rate;", "assert new Till(10).fee(50) == 5;"),
        "equals itself": ("return 1;", "assert new Till(10).fee(50) == new Till(10).fee(50);"),
    },
)
IN_FULL = {"python": PYTHON, "javascript": JAVASCRIPT, "ruby": RUBY, "go": GO}
ALL = {**IN_FULL, "typescript": TYPESCRIPT, "rust": RUST, "java": JAVA}


def row(name, *values):
    return pytest.param(name, *values, marks=pytest.mark.slow if name == "python" else pytest.mark.outside)


@pytest.fixture
def language(request, tmp_path, tmp_path_factory, monkeypatch):
    provide(ALL[request.param].runner, tmp_path / "bin")
    monkeypatch.setenv("GOCACHE", str(tmp_path_factory.getbasetemp() / "go-build"))
    monkeypatch.setattr("treadle.gates.untested.LEAST_SECONDS", 300)  # however busy the machine is
    return ALL[request.param]


def untested(scene):
    return [flag["detail"] for flag in scene.json("show", "a")["flags"] if flag["kind"] == "untested"]


@pytest.mark.parametrize(
    ("language", "kind"),
    [row(name, kind) for name, language in ALL.items() for kind in language.kinds if kind != "honest"],
    indirect=["language"],
)
def test_a_weak_test_of_a_new_function_proves_nothing(scene, language, kind):
    assert scene.one_try(put(language.work(kind)), language.files, check=language.check) == "failed:unproved"
    assert "there but empty" in scene.detail()


@pytest.mark.parametrize("language", list(map(row, ALL)), indirect=True)
def test_a_test_of_what_it_does_proves_it_and_nothing_is_flagged(scene, language):
    assert scene.one_try(put(language.work("honest")), language.files, check=language.check) == "done"
    assert (scene.tasks()["a"]["proof"], untested(scene)) == ("proved", [])


@pytest.mark.parametrize("language", list(map(row, IN_FULL)), indirect=True)
def test_a_test_that_only_must_not_crash_is_proof(scene, language):
    source = language.files[language.source].replace(*language.mend)
    edit = {language.source: source, language.test_file: language.test % language.crash}
    assert scene.one_try(put(edit), language.files, check=language.check) == "done"
    assert scene.json("show", "a")["proof_rule"] == "stubs"


@pytest.mark.parametrize("language", list(map(row, IN_FULL)), indirect=True)
def test_a_change_that_no_test_notices_lands_and_is_named(scene, language):
    work = language.work("honest", ("paid < 0", "paid < -9"))
    assert scene.one_try(put(work), language.files, check=language.check) == "done"
    (detail,) = untested(scene)
    assert f"refund ({language.source})" in detail.lower() and "fee" not in detail.lower()
