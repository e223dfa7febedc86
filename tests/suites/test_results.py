"""Reading what runners write. The files in captured/ are real runs on small projects, with their paths shortened."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support.scenes import Scene

from treadle.sources.sweeps.failing import read_reports
from treadle.suites.results import read_tests

CAPTURED = Path(__file__).with_name("captured")
ROOT = Path("/project")
GO = {
    "passed": "shop/a::TestAdds, shop/a::TestTable/one, shop/a::TestNested",
    "failed": "shop/a::TestTable, shop/a::TestTable/two_words, shop/c::TestAdds",
    "skipped": "shop/a::TestLater",
    "error": "::shop/b",
}
EXPECTED = {
    "go.log": GO,
    "go.json": GO,
    "cargo.log": {
        "passed": "shop src/lib.rs > tests::adds, shop src/lib.rs > tests::panics, api tests/api.rs::adds, "
        "shop doc src/lib.rs::one, shop doc src/lib.rs #3::one",
        "failed": "shop src/lib.rs > tests::nested, shop doc src/lib.rs #2::one",
        "skipped": "shop src/lib.rs > tests::later",
    },
    "cargo-broken.log": {"error": "::shop"},
    "jest.json": {
        "passed": "test/a.test.js > net::works, test/a.test.js::alone",
        "failed": "test/a.test.js > net::rounds, test/a.test.js > gross::works, test/b.test.js::alone, "
        "test/b.test.js > hooked::waits",
        "skipped": "test/a.test.js > net::later, test/a.test.js::planned",
        "error": "::test/c.test.js",
    },
    "vitest.xml": {
        "passed": "test/a.test.mjs::net > works, test/a.test.mjs::alone",
        "failed": "test/a.test.mjs::net > rounds, test/a.test.mjs::gross > works, test/b.test.mjs::alone",
        "skipped": "test/a.test.mjs::net > later, test/a.test.mjs::planned, test/b.test.mjs::hooked > waits",
        "error": "::test/b.test.mjs > hooked, ::test/c.test.mjs",
    },
    "node.xml": {
        "passed": "test > net::works, test::alone, test > outer::inner, test::empty",
        "failed": "test > net::rounds, test > gross::works, test #2::alone, test > hooked::waits",
        "skipped": "test > net::later, test::planned",
        "error": "::test/c.test.js",
    },
    "mocha.log": {
        "passed": "mocha::alone, mocha::net works",
        "failed": "mocha #2::alone, mocha::net rounds, mocha::gross works",
        "skipped": "mocha::net later",
    },
    "minitest.log": {
        "passed": "Shop.NetTest::test_adds, gross price::works well",
        "failed": "Shop.NetTest::test_raises, Shop.NetTest::test_rounds",
        "skipped": "Shop.NetTest::test_later",
    },
    "rspec.json": {
        "passed": "spec/a_spec.rb > Shop.Net::works, spec/a_spec.rb > Shop.Net gross::works, "
        "spec/a_spec.rb > Shop.Net gross::is expected to eq 1",
        "failed": "spec/a_spec.rb > Shop.Net::rounds",
        "skipped": "spec/a_spec.rb > Shop.Net::later",
    },
    "rspec-broken.json": {"error": "::spec/b_spec.rb"},
    "unittest.log": {
        "passed": "test_a.Net::test_adds",
        "failed": "test_a.Net::test_table, test_a.Net::test_told",
        "skipped": "test_a.Net::test_known, test_a.Net::test_later",
        "error": "::test_b, ::test_a.Hooked",
    },
}
LOGS = ["go.log", "cargo.log", "unittest.log", "minitest.log", "mocha.log"]

REPORT = """<?xml version="1.0" encoding="{}"?>\r
<testsuites><testsuite><testsuite>\r
  <testcase classname="a" name="仕様"><system-out>failure</system-out></testcase>
  <testcase classname="a" name="fails"><failure/></testcase>
  <testcase classname="a" name="twice"><error/></testcase><testcase classname="a" name="twice"/>
  <testcase classname="a" name="flaky"><flakyFailure/></testcase>
  <testcase file="/project/b.js" name="skips"><skipped/></testcase>
  <testcase classname="a" name="disabled" status="notrun"/>
</testsuite></testsuite></testsuites>"""
READ = {
    "a::仕様": "passed",
    "a::fails": "failed",
    "a::twice": "error",
    "a::flaky": "passed",
    "b.js::skips": "skipped",
    "a::disabled": "skipped",
}


def expected(name):
    return {test: status for status, tests in EXPECTED[name].items() for test in tests.split(", ")}


def captured(name):
    return (CAPTURED / name).read_text()


@pytest.fixture
def read(tmp_path):
    def read(report=None, log=""):
        if report is not None:
            (tmp_path / "report").write_bytes(report if isinstance(report, bytes) else report.encode())
        (tmp_path / "log").write_text(log)
        return read_tests(tmp_path / "report", tmp_path / "log", ROOT)

    return read


@pytest.mark.parametrize("name", EXPECTED)
def test_each_runners_results(read, name):
    assert read(**{"log" if name.endswith(".log") else "report": captured(name)}) == expected(name)


@pytest.mark.parametrize("name", ["go-quiet.log", "cargo-quiet.log", "cargo-cut.log"])
def test_output_that_leaves_tests_out_gives_nothing(read, name):
    assert read(log=captured(name)) is None


@pytest.mark.parametrize("name", LOGS)
def test_output_with_a_gap_or_inside_another_runners_gives_nothing(read, name):
    assert read(log=f"start\n[1,024 bytes left out]\n{captured(name)}") is None
    assert read(log=f"{captured(name)}\n1 failed, 3 passed in 0.12s\n") is None
    assert read(log=captured(name) + captured(LOGS[LOGS.index(name) - 1])) is None


@pytest.mark.parametrize(
    ("name", "before", "printed"),
    [
        ("cargo.log", "test tests::adds", "test ghost ... FAILED"),
        ("unittest.log", "test_known (", "test_ghost (a.B.test_ghost) ... FAIL"),
        ("minitest.log", "gross price", "Ghost#test_it = 0.00 s = F"),
        ("mocha.log", "ok 3", "not ok 9 ghost"),
        ("go.log", "=== RUN   TestLater", "--- FAIL: TestGhost (0.00s)"),
    ],
)
def test_a_line_that_only_looks_like_a_result_gives_nothing(read, name, before, printed):
    assert read(log=captured(name).replace(before, f"{printed}\n{before}", 1)) is None


def test_names_hold_when_lines_move_and_output_is_coloured(read):
    moved = captured("cargo.log").replace("(line 4)", "(line 14)").replace("(line 7)", "(line 107)")
    assert read(log=moved.replace("Running", "\x1b[1m\x1b[32mRunning\x1b[0m")) == expected("cargo.log")


def test_minitest_in_parallel(read):
    mixed = captured("minitest.log").replace("test_later = 0.00 s = S\n", "test_later = ")
    assert read(log=mixed.replace("s = F\n", "s = F\n0.00 s = S\n")) == expected("minitest.log")


def test_a_node_test_that_fails_outside_its_subtests(read):
    report = '<testsuites><testsuite name="outer"><testcase name="inner" classname="test"/></testsuite>'
    tests = read(f"{report}<!-- fail 1 --><!-- cancelled 0 --></testsuites>")
    assert tests == {"test > outer::inner": "passed", "::a test with subtests": "error"}


@pytest.mark.parametrize(("declared", "saved"), [("UTF-8", "utf-8"), ("UTF-8", "utf-8-sig"), ("UTF-16", "utf-16")])
def test_a_report_in_a_file_or_a_folder(tmp_path, read, declared, saved):
    content = REPORT.format(declared).encode(saved)
    (tmp_path / "TEST-a.xml").write_bytes(content)
    assert read(content) == read_tests(tmp_path, tmp_path / "log", ROOT) == READ


@pytest.mark.parametrize("noise", ["\x1b[31m", "&#27;", "&#x1B;", "\x00"])
def test_characters_that_xml_forbids(read, noise):
    assert read(REPORT.format("UTF-8").replace(">failure<", f">{noise}<")) == READ


@pytest.mark.parametrize("text", ["", "not xml", REPORT.format("UTF-8")[:-30], "{}", '{"testResults": [1]}', "{"])
def test_part_of_a_report_is_no_report(read, text):
    assert read(text, captured("go.log")) is None


@pytest.mark.parametrize(
    ("attributes", "place"),
    [
        ('classname="" name="tests.test_a"', "tests.test_a"),
        ('classname="" name="TestMain"', "shop/a"),
        ('classname="p.ATest" name="initializationError"', "p.ATest"),
        ('classname="Test suite failed to run" name="a.test.js"', "a.test.js"),
    ],
)
def test_what_could_not_start(read, attributes, place):
    report = f'<testsuite name="shop/a"><testcase {attributes}><error/></testcase></testsuite>'
    assert read(report) == {f"::{place}": "error"}


def test_a_test_may_share_its_modules_name(read):
    assert read('<testcase classname="test_a" name="test_a"><failure/></testcase>') == {"test_a::test_a": "failed"}


@pytest.mark.parametrize(
    ("line", "place"),
    [
        ("Execution failed for task ':app:compileTestJava'.", "app:compileTestJava"),
        ("[ERROR] Failed to execute goal a:b:3.10.1:testCompile (default-testCompile) on project app: Compi", "app"),
    ],
)
def test_joined_reports_and_a_module_that_does_not_compile(read, line, place):
    assert read("", line) == {f"::{place}": "error"}
    joined = REPORT.format("UTF-8") + REPORT.format("UTF-8").replace("fails", "other")
    assert read(joined, line) == READ | {"a::other": "failed", f"::{place}": "error"}


@pytest.mark.parametrize(
    ("name", "file", "said"),
    [
        ("jest.json", "test/c.test.js", "Cannot find module"),
        ("node.xml", "test/b.test.js", "Error: no"),
        ("rspec.json", "spec/a_spec.rb", "expected: 2"),
        ("go.log", "shop/a", "wrong sum"),
        ("go.log", "shop/b", "undefined: missing"),
        ("cargo.log", "src/lib.rs", "wrong sum"),
        ("unittest.log", "test_a.py", "wrong sum"),
    ],
)
def test_failures_have_a_file_and_a_cause(name, file, said):
    nothing = CAPTURED / "nothing"
    report = nothing if name.endswith(".log") else CAPTURED / name
    failures = read_reports(report, nothing, 1, ROOT, ["test_a.py"], CAPTURED / name).failures
    assert said in "".join(failure.detail for failure in failures if failure.file == file)


@pytest.mark.parametrize(("change", "lands"), [('status="notrun"/>', False), ("/>", True)])
def test_a_failures_task_may_not_disable_its_test(tmp_path, change, lands):
    scene, start = Scene(tmp_path), '<testsuite><testcase classname="a" name="ok"/><testcase classname="a" name="t" '
    agent = scene.agent(f"echo '{start}{change}</testsuite>' > state")
    scene.loop(tasks={"failures": 'cp state "$TREADLE_JUNIT"'}, agent=agent, limits={"attempts": 1})
    scene.commit({"state": f"{start}><failure/></testcase></testsuite>"})
    scene.treadle("run", code=None)
    assert (scene.calls(), bool(scene.landed())) == (["a"], lands)


def test_no_xml_parser_is_loaded_until_a_report_is_read():
    code = "import sys, treadle.gates.checks, treadle.starter.detect; print('pyexpat' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_failures_tasks_come_from_output_too(tmp_path):
    scene = Scene(tmp_path)
    test = "import unittest, lib\nclass A(unittest.TestCase):\n    def test_a(self): assert lib.a\n"
    scene.loop(tasks={"failures": "python3 -B -m unittest -v"}, agent=scene.agent("echo 'a = True' > lib.py"))
    scene.commit({"lib.py": "a = 0\n", "test_a.py": test})
    scene.treadle("run")
    assert scene.landed() == ["test_a.py"]


@pytest.mark.parametrize("shown", ['#<User name: "{}">', '"{}"'])
def test_an_example_that_rspec_names_after_made_up_data_keeps_its_name(tmp_path, shown):
    def names(value):
        said = f"is expected to eq {shown.format(value)}"
        example = {"id": "./a_spec.rb[1:1]", "description": said, "full_description": f"A {said}", "status": "passed"}
        (tmp_path / "report").write_text(json.dumps({"examples": [example], "summary": {"example_count": 1}}))
        return read_tests(tmp_path / "report", tmp_path / "log", ROOT)

    assert names("Ann") == names("Bob") == {"a_spec.rb > A::is expected to eq": "passed"}
