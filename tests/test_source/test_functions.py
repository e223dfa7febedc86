"""Which functions a change touches, and which of them do nothing."""

import pytest

from treadle.test_source.functions import changed_functions, unfinished_functions


@pytest.mark.parametrize(
    ("path", "text", "names"),
    [
        ("a.py", "def a():\n    '''Later.'''\ndef b(): ...\ndef c():\n    return None\n", ["a", "b", "c"]),
        ("a.py", "class A:\n    def a(self):\n        raise NotImplementedError('soon')\n", ["A.a"]),
        ("a.py", "def a():\n    message = 'soon'\n    raise NotImplementedError(message)\n", ["a"]),
        ("a.py", "def a(n):\n    if n:\n        return 1\n    raise NotImplementedError\n", []),
        ("a.py", "class A(Protocol):\n    def a(self): ...\n", []),
        ("a.py", "class A:\n    @abc.abstractmethod\n    def a(self): pass\n", []),
        ("a.py", "class A:\n    def a(self): raise NotImplementedError\nclass B(A):\n    def a(self): go()\n", []),
        ("a.py", "def a(): return NotImplemented\ndef b(): return False\ndef c(): raise ValueError('no')\n", []),
        (
            "a.js",
            "const a = () => {}\nfunction b() { throw new Error('not implemented') }\nconst c = () => 1",
            ["a", "b"],
        ),
        ("a.js", "listen({ onError() {} }, () => {})", []),
        ("a.ts", "class A {\n  constructor(private a: number) {}\n  b(): void { /* later */ }\n}", ["A.b"]),
        ("a.rb", "class A\n  def a; end\n  def self.b\n    raise NotImplementedError\n  end\nend\n", ["A.a", "A.b"]),
        ("a.go", 'package a\nfunc (t *T) A() error { return errors.New("not implemented") }\n', ["T.A"]),
        ("a.rs", "fn a() -> u8 { todo!() }\ntrait T { fn b() {} }\nfn c() -> u8 { 1 }", ["a"]),
        ("A.java", "abstract class A { private A() {} abstract void a(); void b() {} }", ["A.b"]),
        ("a.py", "@click.group()\ndef a(): pass\nclass A(Handler):\n    def log(self): pass\n", []),
        ("a.py", "@app.get('/')\ndef a(): raise NotImplementedError\n", ["a"]),
        ("migrations/a.py", "def downgrade(): pass\n", []),
        ("a.go", "package a\nfunc (Sum) isExpr() {}\n", []),
        ("a.txt", "def a(): pass", []),
    ],
)
def test_a_new_function_that_does_nothing_is_unfinished_unless_it_is_abstract(path, text, names):
    assert unfinished_functions(path, b"", text.encode()) == names
    assert unfinished_functions(path, text.encode(), text.encode()) == []


@pytest.mark.parametrize(
    ("path", "old", "new", "names"),
    [
        ("a.py", "def a(n): return 'x'", 'def a(n: int) -> str:\n    """A."""\n    return "x"  # so\n', []),
        ("a.py", "def a(n=1): return n\ndef b(): go()", "def a(n=2): return n\ndef b(): go()", ["a"]),
        ("a.py", "def a(): go()", "@cache\ndef a(): go()", ["a"]),
        ("a.py", "def a():\n    def inner(): one()\n", "def a():\n    def inner(): two()\n", ["a"]),
        ("a.ts", "const a = (n) => f(n, 1)", "const a = (n: number) => f(\n  n,\n  1,\n);", []),
        ("a.js", "const api = { a() { one() }, b() {} }", "const api = { a() { two() }, b() {} }", ["api.a"]),
        (
            "A.java",
            "class A { int a(int n) { return 1; } }",
            "class A { int a() { return 2; } int a(int n) { return 1; } }",
            ["A.a"],
        ),
    ],
)
def test_comments_layout_and_types_change_no_function(path, old, new, names):
    assert [now.full_name for _, now in changed_functions(path, old.encode(), new.encode())] == names
