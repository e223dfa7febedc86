"""One small project for each test runner that the tests run for real.

In each, `net` should take 10 off a price and does not, while `double` works and has a test.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from support.clients import cached, run_installer
from support.environment import INSTALLER

_PROGRAMS = {"pytest": [], "node": ["npm"], "go": ["go"], "ruby": ["ruby"], "java": ["java", "javac"]}
_VITEST = ("vitest@3.2.4", "vite@6")  # these still run on Debian's node


class Project(NamedTuple):
    files: dict[str, str]
    source: str
    test: str
    new_test: dict[str, str]
    skip: tuple[str, str]  # the edit to `test` that skips it


def _script(command, imports):
    head = f"{imports}import assert from 'node:assert'\nimport {{ net, double }} from '../shop.js'\n"
    files = {
        "package.json": json.dumps({"type": "module", "scripts": {"test": f"node --check shop.js && {command}"}}),
        "shop.js": "export const net = (price) => price - 0\nexport const double = (n) => n * 2\n",
        "test/double.test.js": f"{head}test('doubles', () => assert.equal(double(3), 6))\n",
        ".gitignore": "node_modules\n",
    }
    new = {"test/net.test.js": f"{head}test('takes tax off', () => assert.equal(net(30), 20))\n"}
    return Project(files, "shop.js", "test/double.test.js", new, ("test(", "test.skip("))


_GO = 'package shop\n\nimport "testing"\n\nfunc Test{}(t *testing.T) {{\n\tif {} {{\n\t\tt.Fail()\n\t}}\n}}\n'
PROJECTS = {
    "pytest": Project(
        {
            "shop.py": "def net(price): return price - 0\ndef double(n): return n * 2\n",
            "test_double.py": "import pytest\nfrom shop import double\ndef test_it():\n    assert double(3) == 6\n",
        },
        "shop.py",
        "test_double.py",
        {"test_net.py": "import shop\ndef test_net():\n    assert shop.net(30) == 20\n"},
        ("def test", "@pytest.mark.skip\ndef test"),
    ),
    "vitest": _script("vitest run --globals", ""),
    "node": _script("node --test test/*.test.js", "import { test } from 'node:test'\n"),
    "go": Project(
        {
            "go.mod": "module shop\n\ngo 1.19\n",
            "shop.go": "package shop\n\nfunc Net(price int) int { return price - 0 }\n"
            "func Double(n int) int { return n * 2 }\n",
            "double_test.go": _GO.format("Double", "Double(3) != 6"),
        },
        "shop.go",
        "double_test.go",
        {"net_test.go": _GO.format("Net", "Net(30) != 20")},
        ("\tif", "\tt.Skip()\n\tif"),
    ),
    "cargo": Project(
        {
            "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": "pub fn net(price: i32) -> i32 { price - 0 }\npub fn double(n: i32) -> i32 { n * 2 }\n",
            "tests/double.rs": "#[test]\nfn doubles() { assert_eq!(shop::double(3), 6); }\n",
            ".gitignore": "target\nCargo.lock\n",
        },
        "src/lib.rs",
        "tests/double.rs",
        {"tests/net.rs": "#[test]\nfn takes_tax_off() { assert_eq!(shop::net(30), 20); }\n"},
        ("#[test]", "#[test]\n#[ignore]"),
    ),
}


def provide(runner, folder):
    """Put a runner's programs, and nothing else, on PATH."""
    folder.mkdir()
    for program in _programs(runner):
        (folder / program.name).symlink_to(program)
    os.environ["PATH"] += f":{folder}"


def jest():
    """The folder that holds jest and jest-junit."""
    options = ("--ignore-scripts", "--no-audit", "--no-fund", "jest@29.7.0", "jest-junit@17.0.0")
    return cached("jest-junit-17.0.0", lambda to: run_installer("npm", "install", "--prefix", to, *options))


def _programs(runner):
    if runner == "vitest":
        options = ("--ignore-scripts", "--no-audit", "--no-fund", *_VITEST)
        folder = cached(_VITEST[0], lambda to: run_installer("npm", "install", "--prefix", to, *options))
        return [_found("npm"), folder / "node_modules/.bin/vitest"]
    if runner == "cargo":  # rustup's stand-ins need the real home folder
        home = subprocess.check_output([_found("rustc"), "--print", "sysroot"], env=INSTALLER, text=True).strip()
        return [*(Path(home, "bin", name) for name in ("cargo", "rustc", "rustdoc")), _found("cc"), _found("ld")]
    return [_found(name) for name in _PROGRAMS[runner]]


def _found(program):
    path = shutil.which(program, path=INSTALLER["PATH"])
    assert path, f"{program} is not installed; .ci/run names its package"
    return Path(path)
