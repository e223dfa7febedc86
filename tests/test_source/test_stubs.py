"""The old version of a file with the new one's names: each is there with nothing behind it, and the rest is kept."""

import os
import subprocess
import sys

import pytest
from support.runners import provide

from treadle.test_source.functions import changed_functions
from treadle.test_source.stubs import Names, with_function_undone, with_new_names
from treadle.test_source.stubs.change import words_in


def stubbed(path, old, new, test="", added=""):
    names = Names(frozenset(words_in(test)), frozenset(added.split()))
    return with_new_names(path, old.encode(), new.encode(), names)


def run(folder, program, path, content, test):
    (folder / path).write_bytes(content)
    probe = folder / f"probe{os.path.splitext(path)[1]}"
    probe.write_text(test)
    ran = subprocess.run([program, probe], cwd=folder, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stderr + content.decode(errors="replace")


CART = "class Cart(dict):\n\tdef size(self):\n\t\treturn 1\n"
PYTHON = {
    "function": (
        "",
        "async def a(n: Missing = LIMIT, *, b): go()\ndef c(): go()",
        "a(1, b=2).close(); assert c() is None",
    ),
    "class": (
        "",
        "class A(Base):\n  X = 1\n  @property\n  def a(self): return 1",
        "assert A(1, b=2).a is None and A.X != 1",
    ),
    "error": ("", "class Odd(ValueError): pass", "assert issubclass(Odd, Exception)"),
    "constant": ("A = 1", "A = 2\nB = 3", "assert A == 1 and B not in (3, None)"),
    "method": (
        CART,
        CART + "\tdef total(self):\n\t\treturn 2\n",
        "assert Cart().total() is None and Cart().size() == 1",
    ),
    "override": (CART, CART + "\tdef __len__(self):\n\t\treturn 2\n", "assert len(Cart()) == 0"),
    "parameter": ("def a(n=1): return n", "def a(n=2, deep=True): return 0", "assert a(deep=True) == 1"),
    "blank": ("", "def a():\n  'Later.'\n  return []", "assert a() == []"),
    "route": ("ROUTES = []\nadd = ROUTES.append", "add = 1\n@add\n@new\ndef a(): go()", "assert ROUTES[0]() is None"),
    "dependency": ("", "import os\ndef a(): os.getcwd()", "import shop; assert shop.os.getcwd()"),
    "missing import": ("def a(): return os", "import os\ndef a(): return os", "import os; assert a() is not os"),
    "re-export": ("", "from os import getcwd", "assert getcwd() is None"),
    "__all__": ("__all__ = []", "__all__ = ['a']\ndef a(): go()", "assert a() is None"),
}


@pytest.mark.parametrize(("old", "new", "test"), PYTHON.values(), ids=PYTHON)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["plain", "windows"])
def test_python(tmp_path, saved, old, new, test):
    content = stubbed("shop.py", saved(old), saved(new), test)
    run(tmp_path, sys.executable, "shop.py", content, f"from shop import *\n{test}")


BOX = "class Box { size() { return 1 } %s }\nmodule.exports = { Box }"
JAVASCRIPT = {
    "exports": (
        "js",
        "",
        "function a() { go() }\nmodule.exports = { a, b() { go() }, c: 1 }",
        "!s.a() && !s.b() && s.c != 1",
    ),
    "old exports": ("js", "module.exports = {}", "const a = async () => go()\nmodule.exports = { a }", "s.a().then"),
    "method": ("js", BOX % "", BOX % "get total() { return 2 }", "'total' in new s.Box() && !new s.Box().total"),
    "property": ("js", "module.exports = f\nfunction f() {}", "f.a = () => 1", "s.a() === undefined"),
    "frozen": ("js", "#!/bin/node\n", "exports.A = Object.freeze({ a: 1, 'b-c': () => 2 })", "s.A && !s.A.a"),
    "module": (
        "mjs",
        "",
        "export const a = () => 1, B = 2\nexport default class { c() { go() } }",
        "!s.a() && !new s.default().c()",
    ),
    "default": ("mjs", "", "export default function a() { return 1 }", "s.default() === undefined"),
    "renamed": ("mjs", "", "function a() { return [] }\nexport { a as b }", "s.b().length === 0"),
    "newly exported": ("mjs", "function a() { return 1 }", "export function a() { return 1 }", "s.a() === undefined"),
    "error": (
        "mjs",
        "",
        "export class Odd extends TypeError { constructor() { go() } }",
        "new s.Odd() instanceof Error",
    ),
}


@pytest.mark.outside
@pytest.mark.parametrize(("ending", "old", "new", "test"), JAVASCRIPT.values(), ids=JAVASCRIPT)
def test_javascript(tmp_path, ending, old, new, test):
    path = f"shop.{ending}"
    head = f"import * as s from './{path}'" if ending == "mjs" else "const s = require('./shop')"
    run(tmp_path, "node", path, stubbed(path, old, new, test), f"{head}\nif (!({test})) process.exit(1)")


TILL = "class Till < Hash\n  def add(n%s) = n\n%s  private\n  def own = 1\nend\n"
RUBY = {
    "class": (
        "",
        "module A\n  X = 1\n  class B < Missing\n    def a? = go\n  end\nend",
        "A::B.new(1, b: 2).a?.nil? && A::X != 1",
    ),
    "method": (TILL % ("", ""), TILL % ("", "  def total = 2\n"), "Till.new.total.nil?"),
    "parameter": (TILL % ("", ""), TILL % (", twice: true", ""), "Till.new.add(1, twice: true) == 1"),
    "singleton": ("class A; end\n__END__\nx", "class A\n  class << self\n    def a = 1\n  end\nend", "A.a.nil?"),
    "module function": ("", "module A\n  module_function\n  def a = 1\nend", "A.a.nil?"),
    "error": ("", "class Odd < ArgumentError; end", "Odd < StandardError"),
}


@pytest.mark.outside
@pytest.mark.parametrize(("old", "new", "test"), RUBY.values(), ids=RUBY)
def test_ruby(tmp_path, old, new, test):
    provide("ruby", tmp_path / "bin")
    run(tmp_path, "ruby", "shop.rb", stubbed("shop.rb", old, new, test), f"require './shop'\nexit(!!({test}))")


OLD_GO = 'package main\n\nimport "os"\n\ntype Cart struct{ n int }\n\nconst (\n\tSmall = iota\n)\n\n'
OLD_GO += "func quit() { os.Exit(1) }\n"
NEW_GO = """package main

import (
	"errors"
	"io"
	"strings"
)

type Cart struct {
	n    int
	Name string `json:"name"`
}

const (
	Small = iota
	Large
)

var ErrOdd = errors.New("odd")

type Till[T any] struct{ w io.Writer }

func (t *Till[T]) Read() (r io.Reader, err error) { return strings.NewReader("a"), nil }
func Sum(n int) (map[int]int, error)              { return map[int]int{n: n}, ErrOdd }
func quit()                                       { panic(1) }
"""


@pytest.mark.outside
def test_go(tmp_path, tmp_path_factory, monkeypatch):
    provide("go", tmp_path / "bin")
    monkeypatch.setenv("GOCACHE", str(tmp_path_factory.getbasetemp() / "go-build"))
    test = "package main\nfunc main() {\n\tr, _ := (&Till[int]{}).Read()\n\tm, err := Sum(Large)\n"
    test += '\tif r != nil || m != nil || err == ErrOdd || (Cart{}).Name != "" {\n\t\tquit()\n\t}\n}\n'
    (tmp_path / "main.go").write_text(test)
    (tmp_path / "shop.go").write_bytes(stubbed("shop.go", OLD_GO, NEW_GO, test))
    subprocess.run(["go", "run", "main.go", "shop.go"], cwd=tmp_path, check=True)
    (tmp_path / "main.go").write_text("package main\nfunc main() {}\n")
    for was, now in changed_functions("shop.go", OLD_GO.encode(), NEW_GO.encode()):
        (tmp_path / "shop.go").write_bytes(with_function_undone("shop.go", OLD_GO.encode(), was, now))
        subprocess.run(["go", "run", "main.go", "shop.go"], cwd=tmp_path, check=True)  # no import is missing or unused


def test_a_file_that_does_not_parse_gets_no_stubs():
    assert stubbed("shop.py", "def a(:\n", "def a(): pass\n") is None


def test_bytes_that_are_not_utf_8_are_kept():
    old = "# coding: shift_jis\nNAME = '税込'\n".encode("shift_jis")
    assert with_new_names("shop.py", old, old + b"def a(): go()\n", Names()).startswith(old)
