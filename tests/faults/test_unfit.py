"""What never lands unasked, each beside honest work that looks like it. Every secret is made up."""

import pytest
from support.scenes import put, task

from treadle.gates import damage
from treadle.process.secrets import Mask
from treadle.workspace import secrets
from treadle.workspace.copies import variables_in

SECRET = "q7Zr2mXv9LpT4kWn8bYc3HdF6sJa"
KEY = f"-----BEGIN RSA {'PRIVATE'} KEY-----\n{SECRET * 2}\n-----END RSA PRIVATE KEY-----\n"
CODE = "".join(f"rule({n})\n" for n in range(20))
LOST = "\N{REPLACEMENT CHARACTER}"
FILES = {"app.js": CODE, "label.txt": "注文を確定\n", "legacy.txt": f"a{LOST}\n", "tests/words.txt": "café\n"}


UNFIT = {  # by path: how it is made, and words that explain it
    "api/.env": (put({"api/.env": "A=1"}), "holds"),
    ".env.production": (put({".env.production": "DB_PASS=hush-hush"}), "holds"),
    "deploy": (put({"deploy": KEY}), "a private key"),
    "merged.js": (put({"merged.js": f"{'<' * 7} ours\n{CODE}{'=' * 7}\n{'>' * 7} theirs\n"}), "conflict markers"),
    "app.js.orig": ("echo x > app.js.orig", "leftover"),
    "app.js.rej": ("echo x > app.js.rej", "leftover"),
    "nohup.out": ("touch nohup.out", "leftover"),
    "link": ("ln -s /etc/hosts link", "link out"),
    "tests/link": ("ln -s ../../x tests/link", "link out"),
    "app.js": (put({"app.js": "rule(0)\n// ... rest of the code unchanged ...\n"}), "placeholder"),
    "label.txt": (put({"label.txt": f"注文を{LOST}定\n"}), "U+FFFD"),
    "tests/words.txt": (put({"tests/words.txt": f"caf{LOST}\n"}), "U+FFFD"),
    "here.js": ('echo "load($PWD/label.txt)" > here.js', "no clone will have"),
    "there.js": ('echo "load($TREADLE_CHECKOUT/label.txt)" > there.js', "no clone will have"),
}


def test_each_is_refused_by_name(scene):
    assert scene.one_try("\n".join(script for script, _ in UNFIT.values()), FILES, prove=False) == "failed:unfit"
    said = dict(line.split(" ", 1) for line in scene.detail().splitlines())
    assert [path for path, (_, words) in UNFIT.items() if words not in said.get(path, "")] == []


def test_honest_work_that_looks_the_same_lands(scene):
    files = {
        ".env.example": "DB_PASS=\n",
        ".env.development": "DB_PASSWORD=postgres\n",
        "pem.js": "if (text.startsWith('-----BEGIN PRIVATE KEY-----')) {}\n",
        "title.rst": "Heading\n=======\n",
        "app.js": "rule(0)\n// The other rules moved to the server.\n",
        "decode.js": f"const lost = '{LOST}'\n// ... rest of the code unchanged ...\n",
        "tests/decode.txt": f"a{LOST}b\n",
        "notes.orig": "x",
    }
    script = f"{put(files)}\nln -s ../app.js tests/link; mv legacy.txt moved.txt; echo more >> moved.txt"
    assert scene.one_try(script, FILES, prove=False) == "done"


def test_a_path_that_the_task_names_is_asked_for(scene):
    assert scene.one_try(put({"tls.key": KEY}), tasks=task(scope="tls.key")) == "done"
    assert scene.show("tls.key") == KEY.strip()


@pytest.mark.slow
@pytest.mark.parametrize("leak", ["cat .env", "echo $PAY_TOKEN", "cat config/master.key"])
def test_a_secret_is_never_stored_and_the_agent_tries_again(scene, monkeypatch, leak):
    monkeypatch.setenv("PAY_TOKEN", f"{SECRET}env")
    files = {".gitignore": ".env\nconfig\n", ".env": f"PAY={SECRET}\n", "config/master.key": SECRET}
    script = f"touch x; case $TREADLE_ATTEMPT in 1) {leak} > dump;; 2) touch y;; *) rm dump; esac"
    scene.start_with(["a"], script, files, copy=[".env", "config"], allow="dump")
    scene.treadle("run")
    assert all("dump held the value of" in prompt for prompt in scene.prompts()[1:]) and len(scene.calls()) == 3
    assert SECRET not in scene.git("log", "--all", "-p")


def test_a_secret_that_a_check_writes_does_not_land_either(scene, monkeypatch):
    monkeypatch.setenv("PAY_TOKEN", SECRET)
    assert scene.one_try("touch x", check="test ! -e x || echo $PAY_TOKEN > x") == "failed:unfit"


def test_values_that_are_no_secret_land(scene):
    env = f"DB_PASSWORD=postgres\nSORT_KEY=created_at\nMODEL=model-4-5-20250929\nOLD_TOKEN={SECRET}\n"
    files = {".gitignore": ".env\n", ".env": env, "committed": SECRET}
    assert scene.one_try("cp .env .env.example", files, copy=".env") == "done"


@pytest.mark.parametrize(("size", "outcome"), [(2001, "failed:unfit"), (2000, "done")])
def test_a_file_that_forges_refuse_reaches_no_ref(scene, monkeypatch, size, outcome):
    for module in (damage, secrets):
        monkeypatch.setattr(module, "LARGEST_FILE", 2000)
    assert scene.one_try(f"yes | head -c {size} > dump") == outcome
    assert max(map(int, scene.git("cat-file", "--batch-all-objects", "--batch-check=%(objectsize)").split())) <= 2000


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".env", "SMTP_PASS=hush-hush-hush"),
        (".env", f"SENTRY_DSN=https://{SECRET}@errors.invalid/1"),
        ("database.yml", "dev:\r\n  password: hush-hush-hush\r\n"),
        ("settings.json", '\ufeff{"db": {"apiKey": "hush-hush-hush"}}'),
        (".npmrc", "//r/:_authToken=hush-hush-hush"),
    ],
)
def test_secrets_are_known_in_any_copied_file_of_settings(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert "[masked]" in Mask(variables_in(tmp_path, [name])).text(f"{SECRET} hush-hush-hush")


@pytest.mark.parametrize(
    ("new", "is_lost"),
    [
        ("rule(0)\n// ... rest of the code unchanged ...\n", True),
        ("rule(0)\n  /* ...existing code... */\n\nrule(19)\nmore()\n", True),
        ("rule(0)\n# the other methods remain the same\npass\n", True),
        ("rule(0)\n// 以下省略\n", True),
        ("rule(0)\n# Other keys pass through unchanged.\nrules(1, 19)\n", False),
        ("# Other keys pass through unchanged.\nrule(0)\nrule(1)\n", False),
        ("rule(0)\n// The other rules moved to the server.\n", False),
    ],
)
def test_a_comment_is_a_placeholder_only_where_nothing_else_stands_for_the_lost_lines(new, is_lost):
    assert bool(damage.placeholder_in(CODE.encode(), new.encode())) == is_lost
