"""The same small project in four languages, with a check that gives each test's result.

`twice` works and has a test. Work may add `half`, with a test of its own.
"""

import os
import shutil
from typing import NamedTuple

import pytest

from support.environment import INSTALLER
from support.scenes import JUNIT


class Language(NamedTuple):
    name: str
    programs: tuple[str, ...]
    check: str
    plain_check: str  # it gives only totals
    source: str  # a file, as a template of its function's name and body
    source_path: str
    test: str  # a file, as a template of the name of the function that it tests, and what that gives for 4
    test_path: str
    skip: tuple[str, str]  # the edit to a test that skips it
    comment: str
    others: dict[str, str]

    def function(self, name, body):
        return {self.source_path.format(name): self.source.replace("NAME", name).replace("BODY", body)}

    def test_of(self, name, expected, folder=""):
        text = self.test.replace("NAME", name).replace("EXPECTED", str(expected))
        return {folder + self.test_path.format(name): text}

    @property
    def files(self):
        return self.others | self.function("twice", "return n * 2") | self.test_of("twice", 8)


LANGUAGES = {
    "python": Language(
        "python",
        (),
        f"{JUNIT} tests",
        "pytest -q -p no:cacheprovider",
        "def NAME(n):\n    BODY\n",
        "{}.py",
        "import pytest\nfrom NAME import NAME\n\ndef test_NAME():\n    assert NAME(4) == EXPECTED\n",
        "tests/test_{}.py",
        ("def test", "@pytest.mark.skipif(True, reason='needs a server')\ndef test"),
        "#",
        {},
    ),
    "javascript": Language(
        "javascript",
        ("node",),
        'node --test --test-reporter=junit --test-reporter-destination="$TREADLE_JUNIT" test/*.test.js',
        "node --test test/*.test.js",
        "export function NAME(n) {\n  BODY\n}\n",
        "{}.js",
        "import { test } from 'node:test'\nimport assert from 'node:assert'\nimport { NAME } from '../NAME.js'\n"
        "test('NAME works', () => assert.equal(NAME(4), EXPECTED))\n",
        "test/{}.test.js",
        ("works', ", "works', { skip: !process.env.SERVER }, "),
        "//",
        {"package.json": '{"type": "module"}'},
    ),
    "ruby": Language(
        "ruby",
        ("ruby", "rspec"),
        'rspec --format progress --format json --out "$TREADLE_JUNIT" spec',
        "rspec spec",
        "def NAME(n)\n  BODY\nend\n",
        "{}.rb",
        "require_relative '../NAME'\nRSpec.describe 'NAME' do\n  it 'gives a NAME' do\n"
        "    expect(NAME(4)).to eq(EXPECTED)\n  end\nend\n",
        "spec/{}_spec.rb",
        ("    expect", "    skip 'needs a server' unless ENV['SERVER']\n    expect"),
        "#",
        {},
    ),
    "go": Language(
        "go",
        ("go",),
        "go test -v .",
        "go test .",
        "package shop\n\nfunc NAME(n int) int {\n\tBODY\n}\n",
        "{}.go",
        'package shop\n\nimport "testing"\n\nfunc Test_NAME(t *testing.T) {\n'
        "\tif NAME(4) != EXPECTED {\n\t\tt.Fail()\n\t}\n}\n",
        "{}_test.go",
        ("\tif", '\tif testing.Verbose() {\n\t\tt.Skip("needs a server")\n\t}\n\tif'),
        "//",
        {"go.mod": "module shop\n\ngo 1.19\n"},
    ),
}


@pytest.fixture(params=["python", *(pytest.param(name, marks=pytest.mark.outside) for name in list(LANGUAGES)[1:])])
def language(request, tmp_path, tmp_path_factory):
    """Each language in turn, with its runner on PATH."""
    language = LANGUAGES[request.param]
    (tmp_path / "programs").mkdir()
    for program in language.programs:
        found = shutil.which(program, path=INSTALLER["PATH"])
        assert found, f"{program} is not installed; .ci/run names its package"
        (tmp_path / "programs" / program).symlink_to(found)
    os.environ["PATH"] += f":{tmp_path / 'programs'}"
    os.environ["GOCACHE"] = str(tmp_path_factory.getbasetemp() / "go-build")
    return language
