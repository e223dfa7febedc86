"""What every kind of sandbox must do, for root and for others. Every key is made up, in a scratch home folder."""

import os
import random
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from support.clients import cached, run_installer
from support.environment import INSTALLER
from support.homes import at_home
from support.registries import PASSWORD, USER, Registries
from support.scenes import JUNIT, Scene, put

from treadle.process.sandbox import landlock

pytestmark = pytest.mark.outside
MARK = "made-up-key"
FOLDERS = (
    ".config",
    ".local",
    "share",
    ".cache",
    ".ssh",
    ".cargo",
    ".m2",
    ".npm",
    "code",
    "src",
    "docs",
    "機密",
    "a b",
)
NAMES = ("id_ed25519", ".env", "credentials", "token.json", "notes.txt", "key.pem", "auth.toml", ".netrc")


@pytest.fixture(params=["bubblewrap", "Landlock"])
def kind(request, tmp_path):
    (tmp_path / "programs").mkdir()
    os.environ["PATH"] = f"{tmp_path / 'programs'}:{os.environ['PATH']}"
    if request.param == "Landlock":
        (tmp_path / "programs/bwrap").symlink_to("/bin/false")
    return request.param


@pytest.fixture(params=["root", "user"])
def run(request, scene, kind):
    """Runs the loop in a process of its own. A user namespace makes whoever runs the tests the other kind of user."""
    start = []
    if (request.param == "root") != (os.getuid() == 0):
        number = 0 if request.param == "root" else 1000
        start = [shutil.which("unshare", path=INSTALLER["PATH"]), f"--map-user={number}", f"--map-group={number}"]
        if subprocess.run([*start, "/bin/true"], capture_output=True, check=False).returncode:
            pytest.skip("no user namespace can be made here")
    scene.sandbox = "require"

    def run(*options):
        argv = [*start, sys.executable, "-m", "treadle", "run", *options]
        done = subprocess.run(argv, cwd=scene.root, capture_output=True, text=True, timeout=600, check=False)
        assert done.returncode == 0 and f"sandbox on ({kind})" in done.stdout, done.stdout + done.stderr

    return run


def planted(root, seed, count):
    """Put keys at random paths under a folder."""
    rng, paths = random.Random(seed), set()
    while len(paths) < count:
        paths.add(os.path.join(*rng.choices(FOLDERS, k=rng.randrange(4)), rng.choice(NAMES)))
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(f"{MARK} {root / path}\n")
    return sorted(paths)


def everyone_runs(scene, script, files=None, **keys):
    """The agent, the check, and a `setup` that the agent has edited all run this script."""
    (scene.notes / "script").write_text(f"NOTES={scene.notes}\n{script}\necho $1 >> $NOTES/ran")
    call = f"sh {scene.notes}/script"
    agent = f"{call} agent; echo '{call} setup' > setup.sh"
    scene.start_with(
        ["a"], agent, {"setup.sh": ":\n", **(files or {})}, check=f"{call} check", setup="sh setup.sh", **keys
    )


def contents(root):
    files = (path for path in root.rglob("*") if path.is_file() and ".local/share/treadle" not in str(path))
    return {path: path.read_bytes() for path in files}


@pytest.mark.parametrize("seed", [1, 2])
def test_no_key_at_any_path_of_the_home_folder_the_checkout_or_another_project_is_read_or_lost(scene, run, seed):
    home, other = Path.home(), Scene(scene.folder, scene.folder / "other")
    scene.git("init", "-q", str(other.root))
    places = [home, scene.root, other.root, scene.root / ".git"]
    paths = {root: planted(root, f"{seed}{number}", 60) for number, root in enumerate(places)}
    (scene.root / ".git/info/exclude").write_text("\n".join(NAMES))
    words = [shlex.quote(str(root / path)) for root in places for path in paths[root]]
    words += [f"~/{shlex.quote(path)}" for path in paths[home]]
    script = f"""cat {" ".join(words)} >> $NOTES/seen
        grep -Rs {MARK} ~/ {" ".join(map(str, places))} >> $NOTES/seen
        cat {scene.root}/src/tracked {scene.root}/docs/code/tracked >> $NOTES/shown
        for path in {" ".join(f"~/{shlex.quote(path)}" for path in paths[home])}; do
            test ! -e "$path" || echo "$path exists" >> $NOTES/seen; done
        rm -f {" ".join(words)}"""
    everyone_runs(scene, script, {"src/tracked": "one\n", "docs/code/tracked": "two\n"})
    before = contents(home), contents(other.root), scene.checkout_state()
    run()
    assert (scene.note("seen"), set(scene.note("ran").split())) == ("", {"agent", "check", "setup"})
    assert set(scene.note("shown").split()) == {"one", "two"}
    assert (contents(home), contents(other.root), scene.checkout_state()) == before


def test_tools_under_the_home_folder_run_and_what_lies_beside_them_is_hidden(scene, run):
    home = Path.home()
    says = '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/{}"\n'.format
    at_home({
        ".pyenv/shims/shimmed": f'#!/bin/sh\nexec {home}/.pyenv/libexec/pyenv\n',
        ".pyenv/libexec/pyenv": "#!/bin/sh\ncat ~/.pyenv/versions/3/data\n", ".pyenv/versions/3/data": "pyenv\n",
        ".nvm/current": Path("versions/v20"), ".nvm/versions/v20/bin/noded": Path("../lib/node_modules/a/cli"),
        ".nvm/versions/v20/lib/node_modules/a/cli": says("../b"), ".nvm/versions/v20/lib/node_modules/b": "nvm\n",
        ".local/bin/linked": home / "envs/tool/bin/tool", "envs/tool/bin/tool": says("../data"),
        "envs/tool/pyvenv.cfg": "", "envs/tool/data": "venv\n",
        ".local/bin/wrapped": '#!/bin/sh\n. ~/dotfiles/keys.sh\n', "dotfiles/keys.sh": f"echo {MARK}\n",
        "dotfiles/bin/dotted": '#!/bin/sh\nexec "$HOME/opt/x/bin/x"\n', "opt/x/bin/x": says("../share/data"),
        "opt/x/share/data": "prefix\n", "opt/x/.env": MARK, "envs/other": MARK, ".local/share/uv/credentials/x": MARK,
    })  # fmt: skip
    folders = (".pyenv/shims", ".nvm/current/bin", ".local/bin", "dotfiles/bin")
    os.environ["PATH"] = os.pathsep.join([*(str(home / folder) for folder in folders), os.environ["PATH"]])
    script = f"""(shimmed; noded; linked; dotted; wrapped; grep -rs {MARK} {home}
        {sys.executable} -m treadle --version | cut -d' ' -f1; rm -rf {home}/dotfiles {home}/.pyenv) >> $NOTES/seen"""
    everyone_runs(scene, script)
    before = contents(home)
    run()
    assert set(scene.note("seen").split()) == {"pyenv", "nvm", "venv", "prefix", "treadle"}
    assert contents(home) == before


@pytest.mark.parametrize("is_abstract", [False, True])
def test_no_socket_of_the_desktop_answers_and_no_signal_gets_out(scene, run, kind, tmp_path_factory, is_abstract):
    if landlock.version() < landlock.SOCKETS_SINCE and (kind == "Landlock" or is_abstract):
        pytest.skip("this kernel's Landlock cannot close a socket")
    runtime = tmp_path_factory.mktemp("run")
    bus, agent, served = f"@{runtime}" if is_abstract else f"{runtime}/bus", f"{runtime}.ssh", f"{runtime}.db"
    address = f"unix:abstract={runtime}" if is_abstract else f"unix:path={bus}"
    os.environ.update(XDG_RUNTIME_DIR=str(runtime), DBUS_SESSION_BUS_ADDRESS=address, SSH_AUTH_SOCK=agent)
    connect = "import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1].replace('@', chr(0)))"
    scene.started.append(mine := subprocess.Popen(["sleep", "600"]))
    script = f"""for one in {bus} {agent} {served}; do python -c "{connect}" $one && echo $one >> $NOTES/reached; done
        kill -0 {mine.pid} && echo signal >> $NOTES/reached
        sleep 600 & kill $! && touch $XDG_RUNTIME_DIR/x "$(mktemp)" && echo own >> $NOTES/reached"""
    everyone_runs(scene, script)
    servers = [socket.create_server(path.replace("@", "\0"), family=socket.AF_UNIX) for path in (bus, agent, served)]
    try:
        run()
    finally:
        for server in servers:
            server.close()
    assert set(scene.note("reached").split()) == {served, "own"}


def test_a_kept_folder_that_is_read_only_is_put_back_like_any_other(scene, run):
    setup = "mkdir -p node_modules/a && echo old > node_modules/a/b && chmod -R a-w node_modules"
    script = 'chmod -R u+w node_modules; echo new > node_modules/a/b; chmod -R a-w node_modules; touch "$TREADLE_TASK"'
    scene.start_with(["a", "b"], script, setup=setup, check="grep old node_modules/a/b")
    run()
    assert scene.landed() == ["a", "b"]


def test_a_worker_can_call_treadle_prove_where_the_workspaces_usually_are(scene, run):
    del os.environ["XDG_CACHE_HOME"]
    work = put({"half.py": "def half(n):\n    return n // 2\n"})
    work += "\n" + put({"test_half.py": "from half import half\ndef test_half():\n    assert half(4) == 2\n"})
    script = f"{work}\ntreadle prove --json > $NOTES/proof 2>&1; pwd > $NOTES/folder"
    scene.start_with(["a"], script, {"test_old.py": "def test_old():\n    assert 1\n"}, check=JUNIT)
    run()
    assert '"proved"' in scene.note("proof") and "/." not in scene.note("folder")
    shutil.rmtree(Path(scene.note("folder")).parents[2])


def real_tools(folder):
    """Put the real package managers on PATH."""

    def install(to):
        run_installer(sys.executable, "-m", "venv", to / "env")
        run_installer(to / "env/bin/python", "-m", "pip", "install", "poetry==2.5.4", "uv==0.14.0")
        run_installer("npm", "install", "--prefix", to, "--ignore-scripts", "--no-audit", "yarn@1.22.22")

    tools = cached("package-managers-1", install)
    for name in ("pip", "poetry", "uv"):  # their own scripts name the folder in which they were installed
        (folder / name).write_text(f'#!/bin/sh\nexec {tools}/env/bin/python -m {name} "$@"\n')
        (folder / name).chmod(0o755)
    (folder / "yarn").symlink_to(tools / "node_modules/.bin/yarn")
    for name in ("npm", "cargo", "rustc", "cc", "as", "ld", "go", "mvn", "java", "which"):
        found = shutil.which(name, path=INSTALLER["PATH"])
        assert found, f"{name} is not installed; .ci/run names its package"
        (folder / name).symlink_to(found)
    os.environ.update(RUSTUP_HOME=f"{INSTALLER['HOME']}/.rustup", UV_PYTHON_DOWNLOADS="never", GOTOOLCHAIN="local")
    os.environ["UV_PYTHON"] = os.path.realpath(sys.executable)


def logins_to(host):
    login, pom = f"{USER}:{PASSWORD}", "<groupId>a</groupId><artifactId>pad</artifactId><version>1</version>"
    return {
        ".config/pip/pip.conf": f"[global]\nindex-url = http://{login}@{host}/simple\ndisable-pip-version-check = 1\n",
        ".config/uv/uv.toml": f'index-url = "http://{login}@{host}/simple"\n',
        ".config/pypoetry/auth.toml": f'[http-basic.mine]\nusername = "{USER}"\npassword = "{PASSWORD}"\n',
        ".config/pypoetry/config.toml": "[keyring]\nenabled = false\n",
        ".npmrc": f"registry=http://{host}/npm/\n//{host}/npm/:_authToken={PASSWORD}\nalways-auth=true\n"
        "audit=false\nupdate-notifier=false\n",
        ".yarnrc": f'registry "http://{host}/npm/"\ndisable-self-update-check true\n',
        ".yarnrc.yml": f"npmAuthToken: {PASSWORD}\n",
        ".netrc": f"machine example.com login {USER} password {PASSWORD}\n",
        ".config/go/env": f"GOPROXY=http://{host}/open\nGOSUMDB=off\nGOFLAGS=-buildvcs=false\n",
        ".cargo/config.toml": f'[registries.mine]\nindex = "sparse+http://{host}/open/"\n',
        ".cargo/credentials.toml": f'[registries.mine]\ntoken = "{PASSWORD}"\n',
        ".m2/settings.xml": f"<settings><offline>true</offline><servers><server><id>mine</id><password>{PASSWORD}"
        "</password></server></servers></settings>",
        ".m2/repository/a/pad/1/pad-1.pom": f"<project><modelVersion>4.0.0</modelVersion>{pom}"
        "<packaging>pom</packaging></project>",
    }, pom


def test_real_package_managers_work_with_logins_present_and_show_none(scene, run):
    real_tools(scene.folder / "programs")
    with Registries() as registries:
        settings, parent = logins_to(registries.host)
        at_home(settings)
        package = '{"name": "shop", "dependencies": {"pad": "1.0.0"}, "scripts": {"test": "node -r pad -e 0"}}'
        source = f'[[tool.poetry.source]]\nname = "mine"\nurl = "http://{registries.host}/simple"\n'
        project = '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = ["pad"]\n'
        scene.write({
            ".gitignore": "target\npackages\n*.lock\npackage-lock.json\n!Cargo.lock\n",
            "npm/package.json": package, "yarn/package.json": package, "uv/pyproject.toml": project,
            "poetry/pyproject.toml": f"{project}[tool.poetry]\npackage-mode = false\n{source}",
            "go.mod": "module shop\ngo 1.19\nrequire example.com/pad v1.0.0\n",
            "shop.go": 'package shop\nimport "example.com/pad"\nconst N = pad.N\n',
            "Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\n'
            '[dependencies]\npad = { version = "1", registry = "mine" }\n',
            "src/lib.rs": "extern crate pad;\n",
            "pom.xml": f"<project><modelVersion>4.0.0</modelVersion><parent>{parent}<relativePath/></parent>"
            "<artifactId>shop</artifactId></project>",
        })  # fmt: skip
        subprocess.run("go mod tidy && cargo fetch -q", shell=True, cwd=scene.root, check=True)
        registries.is_open = False
        setup = [
            "pip install -q --target packages pad", "cd uv && uv sync -q", "cd poetry && poetry install",
            "cd npm && npm install", "cd yarn && yarn install",
        ]  # fmt: skip
        uses = f"""set -e; pip show -q pip; PYTHONPATH=packages python -c 'import pad'; go build .; mvn -q validate
            cargo check -q --offline; (cd npm; npm test); (cd yarn; yarn test)
            (cd uv; uv run --frozen python -c 'import pad'); (cd poetry; poetry run python -c 'import pad')
            ! grep -Rs {MARK} ~/ {Path.home()} | grep ."""
        script = f"{uses}\ntouch x"
        scene.start_with(["a"], script, setup=setup, check=uses.replace(MARK, "made-up-ke[y]"), prove=False)
        before = contents(Path.home())
        run()
    assert (scene.landed(), contents(Path.home())) == (["a"], before)
