"""Rules, a command's output, reports of failures and schemas, as they really come."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from treadle.errors import TreadleError
from treadle.ledger import Ledger
from treadle.ledger.database import Database
from treadle.model.attempt import Finding
from treadle.model.loop import Loop
from treadle.sources.sweeps import printed, schema
from treadle.sources.sweeps.check import objections
from treadle.sources.sweeps.failing import read_reports
from treadle.sources.sweeps.kinds import Files
from treadle.sources.sweeps.rules import rules_in_file


@pytest.mark.parametrize(
    "text",
    [
        "No print\n\nNo eval",
        "- No print\n  - not even in tests\n- No eval\n",
        "# Rules\r\n\r\nFor Python:\r\n1. No print\r\n2. No eval\r\n",
        "## Rules\n* [ ] No print\n* [ ] No eval\n",
        "---\ntitle: x\n---\n# Rules\n## No print\n- a\n- b\n```\n## code\n```\n### Why\n## No eval\n",
        "##\xa0No\xa0print\n##\u3000No eval\n",
        "# No print\ntext\n# No eval\ntext\n",
        "・No print\n・No eval\n・No eval\n",
        "１．No print\n２．No eval\n",
        "Rules\n=====\n\nNo print\n--------\ntext\n\nNo eval\n-------\ntext\n",
        "<!-- - Off for now\n- and this -->\n- No print\n\n---\n\n- No eval\n",
    ],
)
def test_rules_however_they_are_written(text):
    assert [rule.id for rule in rules_in_file(text, "rules.md")] == ["no-print", "no-eval"]


def test_what_comes_before_the_rules_goes_with_each():
    rules = rules_in_file("# Rules\nTests are exempt.\n- 日本語で書く\n  always\n- B\n", "rules.md")
    assert [(r.id, r.text) for r in rules] == [
        ("日本語で書く", "Tests are exempt.\n\n日本語で書く\nalways"),
        ("b", "Tests are exempt.\n\nB"),
    ]


@pytest.mark.parametrize("name", ["rules.json", "rules.yaml"])
def test_a_rules_file_may_hold_what_the_key_would(tmp_path, name):
    (tmp_path / name).write_text(
        json.dumps(["No print", {"safe": "No eval"}, {"id": "R3", "text": "No exec"}], indent=1)
    )
    rules = Files(tmp_path, Loop("x", tasks={"files": "*", "rules": name})).rules()
    assert [(rule.id, rule.text) for rule in rules] == [
        ("no-print", "No print"),
        ("safe", "safe: No eval"),
        ("r3", "No exec"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "a\r\n\r\n  b  \r\na\r\n",
        "a\0b\0",
        '```json\n["a", "b"]\n```\n',
        "\x1b[32ma\x1b[0m\nb",
        '{"id": "a"}\n{"Title": "b"}\n',
        '{\n "title": "a"\n}\n{\n "title": "b"\n}',
        '[\n{"title": "a"},\n"b"]',
    ],
)
def test_what_a_command_prints(text):
    assert [(e.task.id, e.task.title, e.task.file) for e in printed.read(text, {}).entries] == [
        ("a", "a", ""),
        ("b", "b", ""),
    ]


def test_a_stray_line_among_objects_is_pointed_out():
    assert "Loading" in printed.read('Loading\n{"title": "a"}', {}).warnings[0]


@given(st.lists(st.lists(st.text("aA -/", min_size=1, max_size=4), max_size=6), max_size=4))
def test_an_id_never_passes_to_another_line(listings):
    titles = {}
    for lines in listings:
        tasks = [entry.task for entry in printed.read("\n".join(lines), titles).entries]
        assert {task.title for task in tasks} == {line.strip() for line in lines} - {""}
        assert all(titles.setdefault(task.id, task.title) == task.title for task in tasks)
    assert len(set(titles.values())) == len(titles)


TRACKED = ["tests/test_app.py", "web/src/sum.test.ts", "src/test/java/com/x/AppTest.java", "spec/a_spec.rb", "a b.py"]


def failures(folder, name, text, exit_code=1):
    (folder / name).write_text(text)
    return read_reports(folder / "junit", folder / "sarif", exit_code, Path("/work"), TRACKED).failures


@pytest.mark.parametrize(
    ("attributes", "file"),
    [
        ('classname="tests.test_app.TestLogin" name="t"', "tests/test_app.py"),
        ('classname="" name="tests.test_app"', "tests/test_app.py"),
        ('classname="src/sum.test.ts" name="adds"', "web/src/sum.test.ts"),
        ('classname="com.x.AppTest$Inner" name="t"', "src/test/java/com/x/AppTest.java"),
        ('classname="spec.a" file="./spec/a_spec.rb" name="t"', "spec/a_spec.rb"),
        ('classname="example.com/pkg" name="TestX"', "example.com/pkg"),
    ],
)
def test_a_failing_tests_file(tmp_path, attributes, file):
    text = f'<testsuite><testcase {attributes}><error message="m"/></testcase><testcase name="ok"/></testsuite>'
    assert [(f.file, f.detail) for f in failures(tmp_path, "junit", text)] == [(file, "m")]


def test_sarif_results_that_count(tmp_path):
    def result(artifact, **more):
        place = {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": 3}}}
        return {"ruleId": "R", "message": {"text": "m"}, "locations": [place], **more}

    counted = [
        result({"uri": "file:///work/a%20b.py"}),
        result({"uri": "a b.py", "uriBaseId": "R"}),
        result({"index": 0}),
    ]
    others = [result({"uri": "x"}, kind="pass"), result({"uri": "x"}, suppressions=[{"kind": "inSource"}])]
    run = {
        "originalUriBaseIds": {"R": {"uri": "file:///work/"}},
        "artifacts": [{"location": {"uri": "a%20b.py"}}],
        "results": counted + others,
    }
    assert [f[:3] for f in failures(tmp_path, "sarif", json.dumps({"runs": [run]}))] == [("a b.py", "R", 3)] * 3


@pytest.mark.parametrize(
    ("name", "text", "exit_code", "told"),
    [
        ("junit", "<testsuite><testcase", 1, "cannot be read"),
        ("junit", "<testsuite/>", 0, "no test ran"),
        ("junit", '<testsuite><testcase name="ok"/></testsuite>', 2, "has no failure"),
        ("sarif", "", 0, "cannot be read"),
        ("sarif", '{"runs": [{}]}', 0, "lacks 'results'"),
        ("sarif", '{"runs": [{"results": [], "invocations": [{"executionSuccessful": false}]}]}', 0, "did not finish"),
    ],
)
def test_a_report_that_proves_nothing_is_an_error(tmp_path, name, text, exit_code, told):
    with pytest.raises(TreadleError, match=told):
        failures(tmp_path, name, text, exit_code)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("", "not valid JSON"),
        ('{\n"type": "object",}', "s.json:2"),
        ("[]", "not a JSON Schema"),
        ('{"type": "text"}', r"at \$.type"),
        ('{"items": {"$ref": "#/$defs/gone"}}', "leads nowhere"),
        ('{"$ref": "other.json"}', "nothing is fetched"),
    ],
)
def test_a_bad_schema_is_refused(text, told):
    with pytest.raises(TreadleError, match=told):
        schema.require_valid(Loop("x", schema="s.json", schema_text=text))


def test_a_schemas_references_and_formats_count():
    text = '{"$defs": {"day": {"type": "string", "format": "date"}}, "items": {"$ref": "#/$defs/day"}}'
    loop = Loop("x", schema="s.json", schema_text=text)
    assert schema.problem_with(loop, ["2024-02-29"]) == ""
    assert "data[1]: '2023-02-29' is not a 'date'" in schema.problem_with(loop, ["2024-02-29", "2023-02-29"])


ANSWERS = st.tuples(st.sampled_from("xy"), st.sets(st.tuples(st.sampled_from("ab"), st.integers(1, 4)), max_size=5))


@given(answers=st.lists(ANSWERS, max_size=6))
def test_the_open_findings_are_those_of_each_tasks_last_answer(tmp_path_factory, answers):
    findings = Ledger(Database(tmp_path_factory.getbasetemp() / "none", scratch=True), "x").findings
    last = {}
    for task, found in answers:
        findings.record(task, None, [Finding(words, file="f", line=line) for words, line in found], whole=True)
        last[task] = found
        assert sorted((f.message, f.line) for f in findings.all("open")) == sorted(set().union(*last.values()))


@pytest.mark.parametrize(
    ("named", "file"),
    [
        ({"fullyQualifiedName": "com.x.AppTest.run(java.lang.String)"}, "src/test/java/com/x/AppTest.java"),
        ({"fullyQualifiedName": "elsewhere.AppTest$Inner"}, "src/test/java/com/x/AppTest.java"),
        ({"index": 0}, "com.y.Generated"),
    ],
)
def test_a_sarif_result_with_no_file_and_no_text_keeps_its_place_and_its_words(tmp_path, named, file):
    result = {
        "ruleId": "R",
        "message": {"id": "default", "arguments": ["x"]},
        "locations": [{"logicalLocations": [named]}],
    }
    rules = [{"id": "R", "messageStrings": {"default": {"text": "{0} is {{unused}}"}}}]
    run = {"tool": {"driver": {"rules": rules}}, "logicalLocations": [{"name": "com.y.Generated"}], "results": [result]}
    (found,) = failures(tmp_path, "sarif", json.dumps({"runs": [run]}))
    assert (found.file, found.detail) == (file, f"x is {{unused}} (in {named.get('fullyQualifiedName', file)})")


@pytest.mark.parametrize(
    ("suppressed", "text", "objection"),
    [
        (["old.js"], "let a // eslint-disable-line other", ""),
        (["moved.js"], "let a", ""),
        (["old.js", "a.js"], "var a", "more results are suppressed"),
        (["a.js"], "var a", "more results are suppressed"),
        (["old.js", "new.js"], "let a", "more results are suppressed"),
        (["old.js"], "// eslint-disable other\nvar a  # noqa: R", "a new comment that silences"),
    ],
)
def test_silencing_a_result_is_no_fix(tmp_path, suppressed, text, objection):
    def report(failing, suppressed, text):
        results = [
            {"ruleId": "R", "locations": [{"physicalLocation": {"artifactLocation": {"uri": file}}}]}
            | {"suppressions": [{"kind": "inSource"}] * (file in suppressed)}
            for file in (*failing, *suppressed)
        ]
        (tmp_path / "a.js").write_text(text)
        (tmp_path / "sarif").write_text(json.dumps({"runs": [{"results": results}]}))
        return read_reports(tmp_path / "junit", tmp_path / "sarif", 0, tmp_path, [])

    before = report(["a.js"], ["old.js"], "var a // eslint-disable-line other").tally()
    said = objections("a.js", before, report([], suppressed, text))
    assert objection in said and bool(said) == bool(objection)
