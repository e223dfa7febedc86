"""Addresses, branch names, the issue form and posted text. Nothing here opens a connection."""

import os
import re

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from treadle.errors import TreadleError
from treadle.forges.address import of_origin
from treadle.forges.posting import LONGEST, Quoter, marked, notes_in
from treadle.git.repo import Repo
from treadle.model.loop import Loop
from treadle.process.secrets import Mask
from treadle.project.context import Project
from treadle.pulls.faults import failed_steps
from treadle.pulls.memory import PullMarker
from treadle.pulls.praise import only_praises
from treadle.pulls.remote import branch_of
from treadle.sources import open_source
from treadle.sources.contract import contract_in
from treadle.starter.issues import issue_recipe

PIECES = [
    "@",
    "a",
    "#",
    "1",
    "!",
    "GH-",
    "/issues/",
    "`",
    "```",
    "\n",
    " ",
    "-->",
    "<!--",
    "}",
    "tok",
    "en-1234",
    "\x1b[0m",
]
hostile = st.lists(st.sampled_from(PIECES), max_size=20).map("".join)


@pytest.mark.parametrize(
    ("url", "kind", "api"),
    [
        ("git@github.com:o/r.js.git", "github", "https://api.github.com"),
        ("git@github.com-work:o/r.js", "github", "https://api.github.com"),
        ("ssh://git@ssh.github.com:443/o/r.js.git", "github", "https://api.github.com"),
        ("https://me:pw@GitHub.com/o/r.js/", "github", "https://api.github.com"),
        ("https://github.example.com/o/r.js.git", "github", "https://github.example.com/api/v3"),
        ("corp@corp.ghe.com:o/r.js.git", "github", "https://api.corp.ghe.com"),
        ("ssh://git@git.example.com:2222/o/r.js.git", "gitea", "https://git.example.com/api/v1"),
        ("http://example.com:3000/git/o/r.js.git", "gitea", "http://example.com:3000/git/api/v1"),
    ],
)
def test_the_forge_is_found_from_origin_and_the_recipe_names_it(sample, url, kind, api):
    sample.git("remote", "add", "origin", url)
    address = of_origin(Repo.find(sample.root))
    assert (address.kind, address.api, address.owner, address.name) == (kind, api, "o", "r.js")
    keys, files = issue_recipe(Project(sample.root))
    assert open_source(sample.root, Loop("work", tasks=keys["tasks"])).address == address
    assert (keys["deliver"], list(files)) == ("pr", [f".{kind}/ISSUE_TEMPLATE/treadle.yml"])


def test_gh_host_names_an_enterprise_server(sample):
    os.environ["GH_HOST"] = "code.example.com"
    sample.git("remote", "add", "origin", "git@code.example.com:o/r.git")
    assert of_origin(Repo.find(sample.root)).api == "https://code.example.com/api/v3"


@pytest.mark.parametrize(
    ("url", "words"), [(None, "no remote"), ("/srv/o/r.git", "not a repository"), ("git@gitlab.com:o/r", "cannot work")]
)
def test_an_origin_that_is_no_forge_is_refused(sample, url, words):
    if url:
        sample.git("remote", "add", "origin", url)
    with pytest.raises(TreadleError, match=words):
        issue_recipe(Project(sample.root))


@pytest.mark.parametrize(
    ("tasks", "words"),
    [
        ({"github": "just-a-name"}, "OWNER/REPO"),
        ({"github": "o/.."}, "OWNER/REPO"),
        ({"gitea": "o/r"}, "https://HOST"),
        ({"github": "o/r", "lable": "x"}, "did you mean `label`"),
        ({"github": "o/r", "label": "a,b"}, "one label"),
    ],
)
def test_bad_settings_are_refused(tmp_path, tasks, words):
    with pytest.raises(TreadleError, match=words):
        open_source(tmp_path, Loop("work", tasks=tasks))


def test_what_the_form_writes_is_a_contract(sample):
    sample.git("remote", "add", "origin", "git@github.com:o/r.git")
    (form,) = map(yaml.safe_load, issue_recipe(Project(sample.root))[1].values())
    answers, body = {"goal": "CSV を出力する", "scope": "src/\n*.md", "checks": "make test\n! grep -r TODO src"}, ""
    for field in form["body"]:
        answer, language = answers[field["id"]], field["attributes"].get("render")
        body += f"### {field['attributes']['label']}\n\n" + (f"```{language}\n{answer}\n```" if language else answer)
        body += "\n\n"
    contract = contract_in(body, "issue 1")
    assert contract.fields() == {"scope": ["src/", "*.md"], "check": ["make test", "! grep -r TODO src"]}
    assert answers["goal"] in contract.prose() and not contract.warnings


def test_every_id_has_a_valid_branch_of_its_own(sample):
    ids = ["7", "T001", "t001", "2.1", "2-1", "a b", "..", "x.lock", "@{", "日本語" * 60, "日本語" * 61, "-"]
    branches = [branch_of(Loop("work"), task) for task in ids]
    assert len({branch.lower() for branch in branches}) == len(ids)
    for branch in branches:
        sample.git("check-ref-format", "--branch", branch)
        assert len(branch.encode()) < 200


@given(hostile, hostile)
def test_quoted_text_stays_inert(text, task):
    quote = Quoter(Mask(), "token-1234")
    span, block, prose = quote.span(text), quote.block(text), quote.prose(text)
    body = marked(PullMarker(task or "x"), [span, block, prose])
    assert all(re.fullmatch(r">( (`+).*\2)?", line) for line in prose.split("\n"))
    assert not re.search(r"@\w|[#!]\d|GH-\d|/issues/\d", body)
    assert "token-1234" not in span + block + prose
    assert notes_in(body, PullMarker) == PullMarker(task or "x")
    assert body.partition("\n")[0].count("-->") == 1
    for quoted in (span, block):
        assert quoted.count(re.match("`+", quoted)[0]) == 2


def test_a_long_text_loses_whole_parts_and_quoted_notes_do_not_count():
    body = marked(PullMarker("x"), ["Closes #1", *["```\n" + "x" * 5000 + "\n```"] * 30])
    assert len(body) < LONGEST + 100 and body.count("```") % 2 == 0
    assert notes_in(f"> {body}", PullMarker) is None


@pytest.mark.parametrize(
    "text",
    [
        *(
            "",
            "LGTM",
            "ｌｇｔｍ！",
            "👍",
            ":shipit:",
            "+1",
            "Looks good to me, thanks!",
            "Nice work. No further comments.",
        ),
        *(
            "That’s great, ship it 🚀",
            "![LGTM](https://example.com/a.png)",
            "LGTMです",
            "良さそうです。ありがとうございます！",
        ),
    ],
)
def test_praise_asks_for_nothing(text):
    assert only_praises(text)


@pytest.mark.parametrize(
    "text",
    [
        *("LGTM, but rename it", "Looks good. It crashes on empty input.", "Not good", "Is this ok?", "👎", "-1"),
        *("Change this", "nit: `ok`", "LGTMですが、テストを足してください", "問題あり", "良くないです", "No"),
    ],
)
def test_anything_else_may_ask_for_something(text):
    assert not only_praises(text)


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("##[group]Run lint", "##[error]Process completed with exit code 1."),
        ("⭐ Run Main lint", "  ❌  Failure - Main"),
    ],
)
@pytest.mark.parametrize("error", ["  12:5  error  'zebra' is not defined", "a.ts(3,1): error TS2304: no zebra"])
def test_the_error_is_found_amid_a_long_log(start, end, error):
    noise = "".join(f"line {number} of nothing\n" for number in range(2000))
    found = failed_steps(f"Set-up failed once\n{noise}{start}\n{noise}{error}\n{noise}{end}\n{start} later\n{noise}")
    assert error in found and "Set-up" not in found and len(found) < 9000
