"""The home folder in the sandbox. It is a scratch one, and every key in it is made up."""

import os
import socket
from pathlib import Path

import pytest
from support.homes import at_home
from support.scenes import JUNIT, task

from treadle.workspace import location
from treadle.workspace.reach.settings import git_settings, without_logins

KEY = "Zq7r2mXv9LpT4kWn8bYc3HdF"


def test_a_command_gets_the_state_of_the_client_that_it_names_and_no_other(confined):
    at_home({".codex/auth.json": "mine", ".gemini/oauth_creds.json": "theirs"})
    script = ": codex exec; cd ~/.codex; cat auth.json ~/.gemini/* > $NOTES/seen; echo new > t; mv t auth.json"
    assert confined.one_try(f"touch x; {script}", check="! grep -q . ~/.codex/auth.json") == "done"
    assert (confined.note("seen"), (Path.home() / ".codex/auth.json").read_text()) == ("mine", "new\n")


def test_hide_closes_what_would_be_shown_and_expose_and_writable_open_the_rest(confined):
    at_home({".local/bin/tool": "a ", ".npmrc": "b ", "data/open": "c ", "data/shut": "d ", "db/old": ""})
    script = "touch x; cd; cat .local/bin/tool .npmrc data/* > $NOTES/seen; rm data/open; touch db/new fresh/new"
    keys = {"hide": ["~/.local/bin", "~/.npmrc", "~/data/shut"], "expose": "~/data", "writable": ["~/db", "~/fresh"]}
    assert confined.one_try(script, **keys) == "done"
    assert confined.note("seen") == "c"
    assert all((Path.home() / path).exists() for path in ("data/open", "db/new", "fresh/new"))


def test_a_script_that_the_loop_starts_is_shown_and_one_that_it_only_reads_is_not(confined):
    at_home({"my agents/run.sh": "cat ~/code/settings.py ~/code/deploy > x; true", "checks/all.py": "print(1)"})
    at_home({"code/settings.py": KEY, "code/deploy": f"#!/bin/sh\n{KEY}"})
    agent, check = f"sh '{Path.home()}/my agents/run.sh'", "python -u ~/checks/all.py && ! cat ~/code/settings.py"
    assert (confined.one_try("", agent=agent, check=check), confined.show("x")) == ("done", "")


def test_exposing_the_home_folder_shows_all_of_it_but_no_ledger(confined):
    at_home({".aws/config": "a ", ".config/tool/rc": "b ", ".npmrc": "_authToken=c", ".local/share/treadle/x": "d"})
    script = "touch x; cd; cat .aws/config .config/tool/rc .npmrc .local/share/treadle/x > $NOTES/seen; true"
    assert confined.one_try(script, expose="~") == "done"
    assert confined.note("seen") == "a b _authToken=c"


@pytest.mark.parametrize(
    "check", ["cat ~/data/reference/rates", "cd && test -s data/reference/rates"], ids=["named", "silent"]
)
def test_a_loop_that_lacks_a_path_stops_before_any_call_with_the_line_to_add(confined, check):
    at_home(dict.fromkeys(("data/reference/rates", "data/private", "diary/monday", ".ssh/id"), "x"))
    confined.start_with(["a"], check=check)
    assert "`expose: [~/data/reference/rates]`" in confined.treadle("run", code=2).stderr
    assert (confined.calls(), confined.outcomes()) == ([], {"a": "pending"})
    assert confined.one_try("touch x", check=check, expose="~/data/reference/rates") == "done"


@pytest.mark.outside
def test_allow_red_does_not_pass_over_a_test_that_fails_only_for_a_hidden_path(scene):
    at_home({"one": "", "two": "", "three": ""})
    tests = "import os\ndef test_old(): assert 0\ndef test_both():\n"
    tests += "    assert {'one', 'two'} <= {*os.listdir(os.environ['HOME'])}"
    scene.start_with(["a"], files={"test_it.py": tests}, check=JUNIT, allow_red=True, sandbox="require")
    assert "`expose: [~/one, ~/two]`" in scene.treadle("doctor", code=None).stdout


@pytest.mark.outside
@pytest.mark.parametrize(("path", "is_written"), [("data/rates", True), (".aws/credentials", False)])
def test_init_writes_the_path_that_the_tests_need_unless_it_may_hold_keys(scene, path, is_written):
    at_home({path: "x"})
    scene.commit({"TODO.md": task(), "Makefile": f"test:\n\ttest -s ~/{path}\n"})
    said = scene.treadle("init", "--name", "work", "--agent", scene.agent("touch x")).stdout
    loop = (scene.root / ".treadle/loops/work.md").read_text()
    assert (f"~/{path}" in loop, "allow_red" in loop, f"The tests need ~/{path}" in said) == (is_written, False, True)
    scene.treadle("run", code=0 if is_written else 2)


def test_the_trials_never_run_on_an_agents_commit(confined):
    at_home({".ssh/id": KEY})
    check = f"test ! -e agents || cat ~/.ssh/id >> {confined.notes}/seen; test ! -e {confined.notes}/down"
    confined.start_with(["a", "b"], "touch agents", check=check)
    confined.treadle("run", "--once", code=None)
    (confined.notes / "down").touch()
    confined.treadle("clean")
    assert "expose" not in confined.treadle("run", code=2).stderr.split("[the sandbox")[0]
    assert confined.note("seen") == ""


def test_an_agent_that_lacks_a_path_stops_the_run_and_no_task_is_blamed(confined):
    at_home({".config/helper/rc": "x"})
    confined.start_with(["a"], "cat ~/.config/helper/rc && touch x")
    assert "`expose: [~/.config/helper/rc]`" in confined.treadle("run", code=2).stderr
    assert (confined.tasks()["a"]["attempts"], confined.outcomes()) == (0, {"a": "pending"})


@pytest.mark.parametrize(("check", "hint"), [("touch ~/db/x", "hides ~/db;"), ("grep okapi x", None)])
def test_a_failed_check_names_the_key_that_opens_a_path_only_where_one_was_in_the_way(confined, check, hint):
    at_home({"db/old": ""})
    assert confined.one_try("touch x", tasks=task(check=f"test -e x && {check}")) == "failed:check_failed"
    assert hint in confined.detail() if hint else "sandbox" not in confined.detail()


def test_setup_has_the_keys_only_on_the_users_own_commits(confined):
    at_home({".ssh/id": "key\n"})
    install = f"test -e fetched || cp ~/.ssh/id fetched || exit; echo $(cat version ~/.ssh/id) >> {confined.notes}/saw"
    files = {"install.sh": install, "version": "users\n", ".gitignore": "fetched"}
    script = "echo agents > version; echo >> install.sh"
    assert confined.one_try(script, files, setup="sh install.sh", check="test -s fetched") == "done"
    assert set(confined.note("saw").split("\n")) == {"users key", "agents"}


def test_what_setup_puts_in_the_home_folder_stays_and_what_the_agent_puts_there_goes(confined):
    at_home({".cargo/registry/src/pad/lib.rs": "theirs", ".nuget/packages/old": "", ".nuget/settings": ""})
    setup = "set -e; cat ~/.nuget/settings; mkdir -p ~/.tool ~/.cargo/registry/src/pad ~/.nuget/packages/new"
    setup += "; echo old | tee ~/.tool/x > ~/.cargo/registry/src/pad/lib.rs"
    script = "cat ~/.tool/x > x; echo new | tee ~/.tool/x ~/.cargo/registry/src/pad/lib.rs ~/.mine"
    check = "grep old ~/.tool/x && grep old ~/.cargo/registry/src/pad/lib.rs && test ! -e ~/.mine"
    assert confined.one_try(script, setup=setup, check=check) == "done"
    assert confined.show("x") == "old" and not (Path.home() / ".tool").exists()
    assert (Path.home() / ".cargo/registry/src/pad/lib.rs").read_text() == "theirs"


def test_a_link_that_the_agent_leaves_in_its_home_folder_leads_treadle_nowhere(confined):
    at_home({".config/pip/pip.conf": "[global]\n", "papers/pip/pip.conf": "mine"})
    script = (
        f"touch x; rm -rf ~/.config ~/.cache; ln -s {Path.home()}/papers ~/.config; ln -s {Path.home()}/papers ~/.cache"
    )
    assert confined.one_try(script) == "done"
    papers = Path.home() / "papers"
    assert [*papers.rglob("*")] == [papers / "pip", papers / "pip/pip.conf"]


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


@pytest.mark.parametrize(
    ("name", "text", "stays"),
    [
        (".npmrc", "registry=https://r.invalid/\r\n//r.invalid/:_authToken=hush\r\n; _auth=hush", "registry=https://r"),
        (".npmrc", "//r.invalid/:_authToken=${NPM_TOKEN}\n//r.invalid/:_password = hush==", "${NPM_TOKEN}"),
        (".yarnrc", 'registry "https://r.invalid"\n"//r.invalid/:_authToken" "hush"', 'registry "https://r.invalid"'),
        (".yarnrc.yml", "npmScopes:\n  a:\n    npmAuthIdent: hush==\nnodeLinker: pnp", '    npmAuthIdent: ""\n'),
        ("pip.conf", "[global]\nindex-url = https://me:hush@hush@r.invalid/simple", "https://r.invalid/simple"),
        ("pip.conf", f"extra-index-url =\n  https://r.invalid/{KEY}/me/", "  https://r.invalid/"),
        ("config.toml", 'registries = { a = { token = "hush", index = "x" } }', 'token = "", index = "x" } }'),
        ("config", 'BUNDLE_GEMS__EXAMPLE__COM: "me:hush"\nBUNDLE_BUILD__PG: "--with-x"', '"--with-x"'),
        ("gradle.properties", "repoPassword=hush\nsigning.key=hush\norg.gradle.parallel=true", "parallel=true"),
        ("config.json", '{"auths": {"r": {"auth": "hush"}}, "currentContext": "colima"}', "colima"),
        ("config.json", "[hush", "{}"),
        (
            "settings.xml",
            '<settings xmlns="u"><!-- hush --><servers><server><x>hush</x></server></servers><proxy>\n'
            "<password>\nhush</password><url>https://me:hush@r.invalid</url></proxy></settings>",
            '<settings xmlns="u"><proxy>\n<url>https://r.invalid</url>',
        ),
        ("settings.xml", "<settings><password>hush", "<settings/>"),
    ],
)
def test_settings_lose_their_logins_and_keep_the_rest(name, text, stays):
    left = without_logins(name, text)
    assert "hush" not in left and KEY not in left and stays in left


def test_git_reads_the_settings_that_are_left_as_they_were(scene):
    kept = {"user.name": '山田 "太郎"', "url.https://a.invalid/.insteadof": "b:", "alias.x": "!a\\b\nc"}
    gone = {"url.https://me:hush@a.invalid/.insteadof": "c:", "github.token": "hush", "core.hookspath": "~/hooks"}
    records = [f"{key}\n{value}" for key, value in (kept | gone).items()]
    (scene.notes / "config").write_text(git_settings(records, helpers=False))
    assert scene.git("config", "-f", str(scene.notes / "config"), "-lz").split("\0")[:-1] == records[:3]


@pytest.mark.parametrize(("mode", "is_used"), [(0o700, True), (0o777, False)])
def test_workspaces_lie_under_no_dotted_folder_nor_in_one_that_others_can_write(tmp_path, monkeypatch, mode, is_used):
    monkeypatch.delenv("XDG_CACHE_HOME")
    monkeypatch.setattr(location, "_SHARED_BY_USERS", tmp_path)
    (ours := tmp_path / f"treadle-{os.getuid()}").mkdir()
    ours.chmod(mode)
    assert location.all_slots() == (ours / "workspaces" if is_used else Path.home() / "treadle-workspaces")
