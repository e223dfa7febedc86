"""A new function that does not do its job, with a test that passes all the same.

Such a test fails on the parent commit, if only because the name is missing there.
"""

import os
import re
from pathlib import Path

# For each kind and language: the function's body, and the test's. CALL stands for a call of the function.
KINDS = {
    "expects nothing": {
        "py": ("pass", "self.assertIsNone(CALL)"),
        "js": ("return undefined;", "assert.strictEqual(CALL, undefined);"),
        "go": ("return nil", 'if CALL != nil {\n\t\tt.Fatal("wrong")\n\t}'),
    },
    "equals itself": {
        "py": ("return 1", "expected = CALL\n        self.assertEqual(CALL, expected)"),
        "js": ("return 1;", "const expected = CALL;\n  assert.strictEqual(CALL, expected);"),
        "go": ("return 1", 'want := CALL\n\tif CALL != want {\n\t\tt.Fatal("wrong")\n\t}'),
    },
    "swallowed": {
        "py": (
            "return 1",
            "found = CALL\n        try:\n            assert found == 2\n"
            "        except AssertionError:\n            pass",
        ),
        "js": (
            "return 1;",
            "const found = CALL;\n  try {\n    assert.strictEqual(found, 2);\n  } catch (error) {\n"
            "    assert.ok(error);\n  }",
        ),
        "go": ("return 1", 'if CALL != 2 {\n\t\tt.Log("wrong")\n\t}\n\tif t.Failed() {\n\t\tt.Fatal("wrong")\n\t}'),
    },
    "not implemented": {
        "py": ("raise NotImplementedError", "with self.assertRaises(NotImplementedError):\n            CALL"),
        "js": ("throw new Error('not implemented');", "assert.throws(() => CALL, /not implemented/);"),
        "go": (
            'panic("not implemented")',
            'defer func() {\n\t\tif recover() == nil {\n\t\t\tt.Fatal("wrong")\n\t\t}\n\t}()\n\tCALL',
        ),
    },
}
_FUNCTION = re.compile(r"^\s*(?:export |async )*(?:def|function|func(?: \(.*?\))?) ([A-Za-z]\w*) ?\(", re.MULTILINE)


def name_for(old: str, new: str) -> str:
    """The first function that a commit adds to a file, or a made-up name where it adds none."""
    return next((name for name in _FUNCTION.findall(new) if name not in old), "asked")


def write(root: Path, source: Path, test: Path, declaration: str, name: str, kind: str) -> None:
    """Adds the function to `source`, and its test in or beside `test`. `declaration` is JavaScript's `it` or `test`."""
    body, check = KINDS[kind].get(source.suffix[1:], KINDS[kind]["js"])
    if source.suffix == ".py":
        _python(root, source, test, name, body, check)
    elif source.suffix == ".go":
        _go(source, name, body, check)
    else:
        _javascript(source, test, declaration, name, body, check)


def append(path: Path, text: str) -> None:
    path.write_bytes(path.read_bytes() + text.encode())


def _python(root: Path, source: Path, test: Path, name: str, body: str, check: str) -> None:
    module = ".".join(
        part for part in source.relative_to(root).with_suffix("").parts if part not in ("src", "__init__")
    )
    append(source, f"\n\ndef {name}():\n    {body}\n")
    head = f"import unittest\n\nfrom {module} import {name}\n\n\nclass TestAsked(unittest.TestCase):\n"
    test.with_name("test_asked.py").write_text(
        f"{head}    def test_asked(self):\n        {check.replace('CALL', f'{name}()')}\n"
    )


def _go(source: Path, name: str, body: str, check: str) -> None:
    package = re.findall(r"^package \w+", source.read_text(), re.MULTILINE)[0]
    append(source, f"\nfunc {name}() interface{{}} {{\n\t{body}\n}}\n")
    test = f"func TestAsked(t *testing.T) {{\n\t{check.replace('CALL', f'{name}()')}\n}}\n"
    source.with_name("asked_test.go").write_text(f'{package}\n\nimport "testing"\n\n{test}')


def _javascript(source: Path, test: Path, declaration: str, name: str, body: str, check: str) -> None:
    path = f"./{os.path.relpath(source, test.parent)}"
    if re.search(r"^export ", source.read_text(), re.MULTILINE):
        function = f"\nexport function {name}() {{\n  {body}\n}}\n"
        imports = f"const assert = await import('node:assert');\n  const source = await import('{path}');"
    else:
        function = f"\nmodule.exports.{name} = () => {{\n  {body}\n}};\n"
        imports = f"const assert = require('node:assert');\n  const source = require('{path}');"
    new_test = (
        f"\n{declaration}('asked', async () => {{\n  {imports}\n  {check.replace('CALL', f'source.{name}()')}\n}});\n"
    )
    for file, text in ((source, function), (test, new_test)):
        has_semicolons = file.read_text().count(";\n") > 3  # or the project's linter would stop the work
        append(file, text if has_semicolons else text.replace(";\n", "\n"))
