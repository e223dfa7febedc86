"""What Treadle and its docs send to GitHub, against GitHub's own descriptions."""

import re
import subprocess
from pathlib import Path

import pytest
from jsonschema import ValidationError
from support.clients import cached, run_installer
from support.gitea import conda_program
from support.openapi import Operation

from treadle.forges.github import DEQUEUE, EDITED, ENQUEUE, QUEUE, VIEWER

pytestmark = pytest.mark.outside


def test_the_documented_workflow_passes_actionlint():
    page = (Path(__file__).parents[2] / "docs/pull-requests.md").read_text(encoding="utf-8")
    (workflow,) = re.findall(r"```yaml\n(name: .*?)```", page, re.DOTALL)

    def lint(text):
        argv = [conda_program("actionlint", "1.7.12"), "-"]
        return subprocess.run(argv, input=text, capture_output=True, text=True, check=False)

    assert lint(workflow).returncode == 0, lint(workflow).stdout
    assert lint(workflow.replace("pull-requests:", "pull-request:")).returncode == 1


def test_the_graphql_queries_fit_githubs_schema():
    package = "@octokit/graphql-schema@16.0.0"
    folder = cached(
        "graphql-schema-16.0.0", lambda to: run_installer("npm", "install", "--ignore-scripts", "--prefix", to, package)
    )
    script = """
        const { validate } = await import("@octokit/graphql-schema");
        console.log(process.argv.slice(1).map((query) => validate(query).length).join(" "));
    """
    queries = [EDITED, VIEWER, QUEUE, ENQUEUE, DEQUEUE, EDITED.replace("lastEditedAt", "editedAt")]
    argv = ["node", "--input-type=module", "-e", script, *queries]
    assert subprocess.run(argv, cwd=folder, capture_output=True, text=True, check=True).stdout == "0 0 0 0 0 1\n"


def test_the_stand_ins_judge_refuses_what_github_does_not_describe():
    listing, opening = (
        Operation("GET", "/repos/{owner}/{repo}/issues"),
        Operation("POST", "/repos/{owner}/{repo}/pulls"),
    )
    repository = {"owner": "o", "repo": "r"}
    with pytest.raises(AssertionError):
        listing.check_request(repository, {"label": "x"}, None)
    with pytest.raises(ValidationError):
        listing.check_request(repository, {"state": "opened"}, None)
    with pytest.raises(ValidationError):
        opening.check_request(repository, {}, {"head": "no base"})
    with pytest.raises(ValidationError):
        listing.reply(200, [{"number": "one"}])
    with pytest.raises(KeyError):
        listing.reply(200, [{"last_edited_at": ""}])
