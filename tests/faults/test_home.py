"""The home folder in the sandbox. It is a scratch one, and every key in it is made up."""

import socket
import subprocess
from pathlib import Path

import pytest

from treadle.process.sandbox import bubblewrap

KEYS = (".ssh/id_ed25519", ".aws/credentials", ".netrc", ".config/gh/hosts.yml", ".codex/auth.json", "diary/monday")


def at_home(files):
    for name, text in files.items():
        (Path.home() / name).parent.mkdir(parents=True, exist_ok=True)
        (Path.home() / name).write_text(text)


def test_keys_are_hidden_and_settings_tools_and_caches_are_not(confined):
    at_home(dict.fromkeys(KEYS, "made-up-key\n"))
    at_home({".npmrc": "//r/:_authToken=made-up-key\n", ".yarnrc.yml": "setting\n", ".local/bin/tool": "echo tool"})
    at_home({".cargo/registry/old": "", ".cargo/credentials.toml": "made-up-key\n", ".cargo/bin/cargo": ""})
    script = f"""(cd; cat {" ".join(KEYS)} .npmrc .cargo/credentials.toml .yarnrc.yml; sh .local/bin/tool
        touch .cargo/registry/new .cache/pip/new && echo cached; rm .cargo/bin/cargo) >> {confined.notes}/seen; true"""
    assert confined.one_try(f"touch x; {script}", check=script, hide="~/diary") == "done"
    assert set(confined.note("seen").split()) == {"setting", "tool", "cached"}
    assert (Path.home() / ".cargo/bin/cargo").exists()


def test_a_command_gets_the_state_of_the_client_that_it_names_and_no_other(confined):
    at_home({".codex/auth.json": "mine", ".gemini/oauth_creds.json": "theirs"})
    script = ": codex exec; cd ~/.codex; cat auth.json ../.gemini/* > $NOTES/seen; echo new > t; mv t auth.json"
    assert confined.one_try(f"touch x; {script}", check="! grep -q . ~/.codex/auth.json") == "done"
    assert (confined.note("seen"), (Path.home() / ".codex/auth.json").read_text()) == ("mine", "new\n")


@pytest.mark.parametrize(
    ("check", "key", "path"), [("grep -q key ~/.aws/config", "expose", "~/.aws"), ("touch ~/db/x", "writable", "~/db")]
)
def test_a_failure_names_the_key_that_opens_the_path(confined, check, key, path):
    at_home({".aws/config": "key", "db/old": ""})
    confined.start_with(["a"], check=check)
    assert f"`{key}" in confined.treadle("run", code=2).stderr
    assert confined.one_try("touch x; rm ~/.aws/config; true", check=check, **{key: path}) == "done"
    assert (Path.home() / ".aws/config").exists()


def test_a_failure_of_the_agent_names_it_too(confined):
    assert confined.one_try("touch ~/notes") == "failed:agent_error"
    assert "`writable`" in confined.detail()


def test_an_ordinary_failure_gets_no_hint(confined):
    assert confined.one_try("touch broken") == "failed:check_failed"
    assert "sandbox" not in confined.detail()


def test_setup_has_the_keys_only_on_the_users_own_commits(confined):
    at_home({".ssh/id": "key\n"})
    install = f"test -e fetched || cp ~/.ssh/id fetched || exit; echo $(cat version ~/.ssh/id) >> {confined.notes}/saw"
    files = {"install.sh": install, "version": "users\n", ".gitignore": "fetched"}
    script = "echo agents > version; echo >> install.sh"
    assert confined.one_try(script, files, setup="sh install.sh", check="test -s fetched") == "done"
    assert set(confined.note("saw").split("\n")) == {"users key", "agents"}


@pytest.mark.parametrize(
    ("expose", "seen"), [(None, ""), (["~/.ssh", "~/.git-credentials"], "socket password=made-up")]
)
def test_key_agents_and_gits_helpers_answer_only_where_exposed(confined, monkeypatch, expose, seen):
    monkeypatch.setenv("SSH_AUTH_SOCK", "socket")
    confined.git("config", "--global", "credential.helper", "!echo username=me; echo password=made-up; :")
    fill = "echo url=https://forge.invalid | GIT_TERMINAL_PROMPT=0 git credential fill | grep password"
    assert confined.one_try(f"echo $SSH_AUTH_SOCK $({fill}) > $NOTES/seen; touch x", expose=expose) == "done"
    assert confined.note("seen") == seen


def test_a_token_in_the_repositorys_settings_is_hidden_and_a_local_remote_takes_no_push(confined):
    remote = confined.notes / "remote.git"
    confined.git("init", "-q", "--bare", str(remote))
    confined.git("remote", "add", "backup", str(remote))
    confined.git("remote", "add", "origin", "https://me:made-up@forge.invalid/shop.git")
    script = f"grep made-up {confined.root}/.git/config > seen; git push -q {remote} HEAD:refs/heads/main; true"
    confined.start_with(["a"], agent=script)
    confined.treadle("run")
    assert (confined.show("seen"), confined.git("ls-remote", "backup")) == ("", "")


@pytest.mark.outside
@pytest.mark.parametrize(("network", "code"), [("host", 0), ("private", 2)])
def test_a_private_network_reaches_no_server_of_the_machine(scene, network, code):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f'python -c "import socket; socket.create_connection({server.getsockname()!r})"'
        scene.start_with(["a"], check=connect, setup=connect, network=network, sandbox="require")
        assert "set-up" not in scene.treadle("run", code=code).stderr


@pytest.mark.outside
@pytest.mark.parametrize(("user", "seen"), [(0, "site.conf\n"), (1000, "")])
def test_ssh_meets_no_settings_that_would_seem_to_be_nobodys(tmp_path, monkeypatch, user, seen):
    (tmp_path / "site.conf").touch()
    with monkeypatch.context() as patched:
        patched.setattr(bubblewrap, "_SSH_INCLUDES", str(tmp_path))
        patched.setattr("os.getuid", lambda: user)
        sandbox = bubblewrap.wrapper({})
    assert subprocess.check_output([*sandbox, "ls", tmp_path], text=True) == seen
