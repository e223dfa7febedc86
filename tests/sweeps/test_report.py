"""In every format, what an agent or a user wrote stays text."""

import json
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt
from support.sweeps import review

HOSTILE = '</td><script>alert("x")</script> | [link](http://127.0.0.1/) ![i](x) {0} `code` **bold** &amp;'
FILE = "<img src=x> #1%|日本.py"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture
def swept(sample):
    finding = {"file": FILE, "line": 1, "message": HOSTILE, "suggestion": "one\n# two\x1b[2J"}
    result = {"status": "fail", "summary": HOSTILE, "data": {HOSTILE: HOSTILE}, "findings": [finding]}
    (sample.notes / "result").write_text(json.dumps(result))
    script = 'case "$TREADLE_TASK" in bad.py*) echo nothing;; *) cat "$NOTES/result";; esac'
    review(sample, {FILE: "x\n", "bad.py": "x\n", "blob.py": b"\0"}, script, rules=[HOSTILE])
    sample.treadle("run", code=3)
    return sample


def test_every_format(swept):
    def report(name):
        return swept.treadle("report", "--format", name).stdout

    markdown = Page(MarkdownIt("js-default", {"html": True}).render(report("md")))
    assert markdown.tags <= {"h1", "h2", "p", "table", "thead", "tbody", "tr", "th", "td", "br"}
    assert markdown.texts.count(HOSTILE) == 4 and f"{FILE}:1" in markdown.texts and "binary" in markdown.texts
    assert any(text.startswith("1 of 3 done; 1 failed, 1 skipped") for text in markdown.texts)

    swept.treadle("report", "-o", "../page.html")
    page = Page((swept.folder / "page.html").read_text())
    assert not page.tags & {"script", "img", "link"} and page.texts.count(HOSTILE) == 4 and FILE in page.texts
    assert {name for name, _ in page.attributes}.isdisjoint({"src", "onerror"})
    (link,) = (value for name, value in page.attributes if name == "href")
    assert ("id", link[1:]) in page.attributes and "\x1b" not in "".join(page.texts)
    assert {"found", "failed", "skipped"} <= {value for name, value in page.attributes if name == "class"}

    whole = json.loads(report("json"))
    assert whole["coverage"] == {"total": 3, "done": 1, "pending": 0, "stale": 0, "failed": 1, "skipped": 1}
    assert whole["findings"][0]["message"] == HOSTILE and whole["figures"]["calls"] == 4

    (run,) = json.loads(report("sarif"))["runs"]
    (result,) = run["results"]
    assert r"\[link\](" in result["message"]["text"] and "{{0}}" in result["message"]["text"]
    uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert uri == "%3Cimg%20src%3Dx%3E%20%231%25%7C%E6%97%A5%E6%9C%AC.py"
    (invocation,) = run["invocations"]
    assert not invocation["executionSuccessful"] and len(invocation["toolExecutionNotifications"]) == 2


@pytest.mark.parametrize("name", ["md", "json", "sarif", "html"])
def test_a_loop_that_has_never_run_has_a_report_and_no_ledger(sample, name):
    sample.start_with(["one"])
    assert "work" in sample.treadle("report", "--format", name).stdout
    assert not (sample.root / ".git/treadle/ledger.db").exists()
