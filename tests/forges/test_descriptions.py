"""What Treadle and its docs send to GitHub, against GitHub's own descriptions."""

import subprocess

import pytest
from jsonschema import ValidationError
from support.clients import cached, run_installer
from support.openapi import Operation

from treadle.forges.github import DEQUEUE, DRAFT, EDITED, ENQUEUE, QUEUE, READY, VIEWER

pytestmark = pytest.mark.outside


def test_the_graphql_queries_fit_githubs_schema():
    package = "@octokit/graphql-schema@16.0.0"
    folder = cached(
        "graphql-schema-16.0.0", lambda to: run_installer("npm", "install", "--ignore-scripts", "--prefix", to, package)
    )
    script = """
        const { validate } = await import("@octokit/graphql-schema");
        console.log(process.argv.slice(1).map((query) => validate(query).length).join(" "));
    """
    queries = [EDITED, VIEWER, QUEUE, ENQUEUE, DEQUEUE, READY, DRAFT, EDITED.replace("lastEditedAt", "editedAt")]
    argv = ["node", "--input-type=module", "-e", script, *queries]
    assert subprocess.run(argv, cwd=folder, capture_output=True, text=True, check=True).stdout == "0 0 0 0 0 0 0 1\n"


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
