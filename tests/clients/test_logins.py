"""A client renews its login inside each kind of sandbox. Every token is made up."""

import json
import sys
from pathlib import Path

import pytest
from support import token_server
from support.clients import Stage, run_installer

pytestmark = pytest.mark.outside


@pytest.mark.parametrize("kind", ["bubblewrap", "Landlock"])
def test_claude_code_renews_a_login_that_has_expired(sample, kind):
    sample.start_with(["Greet"], agent="claude", sandbox="require")
    stage = Stage(sample, claude=[{"write": "hi.txt", "content": "hi\n"}, {"text": "Done."}])
    del stage.env["ANTHROPIC_API_KEY"]
    if kind == "Landlock":
        (stage.folder / "bin/bwrap").symlink_to("/bin/false")
    login = Path.home() / ".claude/.credentials.json"
    login.parent.mkdir()
    expired = {"accessToken": "made-up-old", "refreshToken": "made-up", "expiresAt": 1, "scopes": ["user:inference"]}
    login.write_text(json.dumps({"claudeAiOauth": expired}))
    (Path.home() / ".claude.json").write_text("{}")
    pem, names = sample.folder / "proxy.pem", "subjectAltName=DNS:*.claude.com,DNS:*.anthropic.com"
    request = ("-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=made-up", "-addext", names)
    run_installer("openssl", "req", *request, "-keyout", pem, "-out", pem)

    ran = stage.run(sys.executable, "-P", token_server.__file__, pem, sys.executable, "-m", "treadle", "run")

    assert f"sandbox on ({kind})" in ran.stdout
    assert json.loads(login.read_text())["claudeAiOauth"]["refreshToken"] == token_server.RENEWED["refresh_token"]
    assert sample.landed() == ["greet"]
    assert json.loads((Path.home() / ".claude.json").read_text())
