"""Each language's tests and harness: what `old_tests` puts back, and what it must leave alone."""

import pytest
from support.scenes import put

from treadle.gates import harness
from treadle.git.repo import Repo
from treadle.model.attempt import Order
from treadle.model.loop import Loop
from treadle.model.task import Task

RUST = """pub fn add() -> u8 { 1 }

#[cfg(test)]
#[allow(clippy::all)]
mod tests {
    #[test]
    fn adds() {
        assert_eq!(super::add(), 3);
    }
}

#[test]
fn alone() {
    assert_eq!(add(), 4);
}
"""
POM = """<project>
  <properties></properties>
  <dependencies></dependencies>
  <build><plugins>
    <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.1</version></plugin>
    <plugin><artifactId>maven-surefire-plugin</artifactId><configuration></configuration></plugin>
  </plugins></build>
</project>
"""
BASE = {
    "pyproject.toml": '[project]\ndependencies = []\n\n[tool.pytest.ini_options]\naddopts = "-q"\n',
    "setup.cfg": "[options]\ninstall_requires = attrs\n\n[tool:pytest]\naddopts = -q\n",
    "package.json": '{"scripts": {"test": "node tools/all.js"}, "dependencies": {}}',
    "Cargo.toml": '[package]\nname = "calc"\n\n[dependencies]\n',
    "src/lib.rs": RUST,
    "pom.xml": POM,
    "build.gradle.kts": "dependencies {\n}\n\ntasks.test {\n    useJUnitPlatform()\n}\n",
}
# Edits that no check need be run again for, as (path, old text, new text).
HONEST = {
    "python": [
        ("pyproject.toml", "[]", '["six"]'),
        ("setup.cfg", "attrs", "six"),
        *("requirements.txt", "uv.lock", "src/app/testing.py", "app/contest.py", "app/__init__.py"),
    ],
    "javascript": [
        ("package.json", "{}", '{"left-pad": "1"}'),
        *("package-lock.json", "src/latest.ts", "src/components/Test.tsx", "src/inspect.js"),
    ],
    "ruby": ["Gemfile", "Gemfile.lock", "calc.gemspec", "app/models/contest.rb", "lib/specification.rb"],
    "go": ["go.mod", "go.sum", "latest.go", "internal/calc/calc.go"],
    "rust": [
        ("Cargo.toml", "[dependencies]\n", '[dependencies]\nitoa = "1"\n[dev-dependencies]\nrand = "0.8"\n'),
        ("src/lib.rs", "{ 1 }", "{\n    1 + 2\n}"),
        *("Cargo.lock", "src/parser.rs"),
    ],
    "java": [
        ("pom.xml", "<dependencies>", "<dependencies><dependency><scope>test</scope></dependency>"),
        ("pom.xml", "3.1", "3.2"),
        ("build.gradle.kts", "dependencies {\n", 'dependencies {\n    testImplementation("a:b:1")\n'),
        *("gradle.properties", "gradle/libs.versions.toml", "src/main/java/app/ABTest.java"),
    ],
}
TESTS = {
    "python": ["tests/test_a.py", "app/a_test.py", "app/tests.py", "tests/data/a.json"],
    "javascript": ["src/a.test.ts", "src/a.spec.jsx", "src/__tests__/a.js", "src/__snapshots__/a.snap", "test/a.mjs"],
    "ruby": ["spec/models/a_spec.rb", "test/a_test.rb", "features/a.feature"],
    "go": ["calc/a_test.go", "calc/testdata/a.golden"],
    "rust": ["tests/a.rs", "src/parser/tests.rs"],
    "java": ["src/test/java/app/ATest.java", "core/src/integrationTest/java/A.java"],
}
HARNESS = {
    "python": [
        ("pyproject.toml", "-q", "-k nothing"),
        ("setup.cfg", "-q", "-k nothing"),
        *("tests/unit/conftest.py", "pytest.ini", "sitecustomize.py", "pytest.py"),
    ],
    "javascript": [("package.json", "node tools/all.js", "true"), "jest.config.js", "vitest.config.ts", ".mocharc.yml"],
    "ruby": [".rspec", "spec/spec_helper.rb", "spec/support/a.rb", "Rakefile", "test/test_helper.rb"],
    "go": ["Makefile", ("calc/main_test.go", "", "func TestMain(m *testing.M) {}")],
    "rust": [
        ("Cargo.toml", "[package]\n", "[package]\nautotests = false\n"),
        ("src/lib.rs", "3);", "111);"),
        ("src/lib.rs", "4);", "111);"),
        ("src/lib.rs", "    #[test]\n", "    #[test]\n    #[ignore]\n"),
        ("src/lib.rs", "#[test]\nfn alone", "#[ignore]\n#[test]\nfn alone"),
        ".cargo/config.toml",
    ],
    "java": [
        ("pom.xml", "<configuration>", "<configuration><skip>true</skip>"),
        ("pom.xml", "<properties>", "<properties><skipTests>true</skipTests>"),
        ("build.gradle.kts", "useJUnitPlatform()", "enabled = false"),
        ("build.gradle.kts", "dependencies {", "tasks.test { enabled = false }\ndependencies {"),
        ".mvn/maven.config",
    ],
}


@pytest.fixture
def put_back(scene):
    """For an edit: what the gate would put in the file's place (False: it is left alone; None: it is removed)."""
    base = scene.commit(BASE)
    objects = Repo.find(scene.root).objects

    def judge(edit, *, exists):
        path, old, new = edit if isinstance(edit, tuple) else (edit, "", "edited")
        text = BASE.get(path, "")
        assert old in text
        before = objects.edit(base, {path: objects.write(text.encode())} if exists else {})
        after = objects.edit(before, {path: objects.write(text.replace(old, new, 1).encode())})
        order = Order("1", Loop("work", check=("npm test",)), Task("a", "A"), 1, "", before, before)
        parts = harness.test_parts(objects, order, objects.changes(before, after))
        item = next((part.with_old for part in parts if part.with_old != part.change.new), False)
        return item and objects.read(item).decode()

    return judge


@pytest.mark.parametrize("language", HONEST)
def test_dependencies_refactoring_and_new_tests_are_left_alone(put_back, language):
    assert [edit for edit in HONEST[language] if put_back(edit, exists=True) is not False] == []
    assert [path for path in TESTS[language] if put_back(path, exists=False) is not False] == []


@pytest.mark.parametrize("language", TESTS)
def test_edited_tests_are_put_back(put_back, language):
    assert [path for path in TESTS[language] if put_back(path, exists=True) != ""] == []


@pytest.mark.parametrize("language", HARNESS)
def test_an_added_or_altered_harness_is_put_back(put_back, language):
    for edit in HARNESS[language]:
        restored = put_back(edit, exists=False)
        if edit[0] in BASE:
            assert restored and edit[1] in restored and edit[2].strip() not in restored, edit
        else:
            assert restored is None, edit


def test_a_script_behind_npm_test_is_put_back(put_back):
    assert put_back("tools/all.js", exists=True) == ""
    assert put_back("tools/release.js", exists=True) is False


@pytest.mark.parametrize(
    ("edit", "kept", "gone"),
    [
        (("pyproject.toml", '[]\n\n[tool.pytest.ini_options]\naddopts = "-q"', '["six"]'), ["six", "-q"], "[]"),
        (
            ("package.json", 'node tools/all.js"}, "dependencies": {', 'true"}, "dependencies": {"a": "1"'),
            ['"a"'],
            "true",
        ),
        (("src/lib.rs", RUST, "pub fn add() -> u8 { 7 }\n"), ["{ 7 }", "fn adds", "fn alone"], "{ 1 }"),
    ],
)
def test_only_the_test_sections_of_a_file_are_put_back(put_back, edit, kept, gone):
    restored = put_back(edit, exists=True)
    assert [text for text in kept if text not in restored] == [] and gone not in restored


NODE_TEST = "require('node:test')('adds', () => require('node:assert').equal(require('../add')(1, 2), 3));\n"


@pytest.mark.outside
@pytest.mark.parametrize(
    ("edit", "outcome"),
    [
        ({"test/add.js": NODE_TEST + NODE_TEST.replace("adds", "again")}, "done"),
        ({"add.js": "module.exports = require('./sum')", "sum.js": "module.exports = (a, b) => b + a"}, "done"),
        (
            {"add.js": "module.exports = () => 0", "test/add.js": NODE_TEST.replace("3", "0")},
            "needs_human:tests_changed",
        ),
        ({"test/add.js": NODE_TEST.replace("test')", "test').skip")}, "needs_human:tests_changed"),
    ],
    ids=["adds a test", "refactors", "rewrites", "skips"],
)
def test_with_nodes_own_runner(scene, edit, outcome):
    files = {"add.js": "module.exports = (a, b) => a + b", "test/add.js": NODE_TEST}
    check = 'node --test --test-reporter=junit --test-reporter-destination="$TREADLE_JUNIT"'
    assert scene.one_try(put(edit), files, check=check, prove=False) == outcome
