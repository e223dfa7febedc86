"""Real frameworks and database servers, under the loop that `init` writes."""

import os
import shutil
import socket
import subprocess
import sys

import pytest
from support.clients import cached, run_installer
from support.environment import INSTALLER
from support.scenes import put

from treadle.config import load_loop
from treadle.config.editing import with_keys
from treadle.suites.narrow import narrowed

pytestmark = pytest.mark.outside

PACKAGES = ("django==5.2.*", "alembic==1.*", "psycopg[binary]==3.*", "pymysql==1.*")
PROGRAMS = "od unshare setpriv chown ruby bundle mariadbd mariadb-install-db my_print_defaults resolveip hostname"
CI = """
    on: push
    jobs:
      test:
        services: {db: {image: %s}}
        env: {DJANGO_SETTINGS_MODULE: conf.mine, DB_HOST: db, DB_PORT: 1, DB_USER: a, DB_PASSWORD: b, DB_NAME: c}
        steps: [{run: python -m unittest}]
"""
MODEL = "from django.db import models\nclass Book(models.Model):\n    title = models.TextField()\n"
MIGRATION = """from django.db import migrations as m, models
class Migration(m.Migration):
    dependencies = {}
    operations = [{}]
"""
ID = "('id', models.AutoField('ID', auto_created=True, primary_key=True, serialize=False))"
FIRST = f"m.CreateModel('Book', [{ID}, ('title', models.TextField())])"
TEST = """from django.test import TestCase
from shop import models
class T(TestCase):
    def test_{0}(self):
        self.assertEqual(models.{0}.objects.create().pk, 1)
"""
DJANGO = {
    ".github/workflows/ci.yml": CI % "postgres",
    "manage.py": "import django.core.management as m\nm.execute_from_command_line()\n",
    "conf/mine.py": """
        import os
        INSTALLED_APPS, DEFAULT_AUTO_FIELD = ["shop"], "django.db.models.AutoField"
        names = {"HOST": "DB_HOST", "PORT": "DB_PORT", "USER": "DB_USER", "PASSWORD": "DB_PASSWORD", "NAME": "DB_NAME"}
        DATABASES = {"default": {key: os.environ[name] for key, name in names.items()}}
        DATABASES["default"]["ENGINE"] = "django.db.backends.postgresql"
    """,
    "shop/__init__.py": "",
    "shop/models/__init__.py": MODEL,
    "shop/migrations/__init__.py": "",
    "shop/migrations/0001_first.py": MIGRATION.format([], FIRST),
    "shop/test_book.py": TEST.format("Book"),
}


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    pip = (shutil.which("uv", path=INSTALLER["PATH"]), "pip", "install", "--python", sys.executable)
    pip = pip if pip[0] else (shutil.which("python3", path=INSTALLER["PATH"]), "-m", "pip", "install")
    folder = cached("frameworks-1", lambda to: run_installer(*pip, "--target", to, *PACKAGES))
    (tmp_path / "bin").mkdir()
    for name in PROGRAMS.split():
        if found := shutil.which(name, path=f"{INSTALLER['PATH']}:/usr/sbin"):
            (tmp_path / "bin" / name).symlink_to(found)
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{tmp_path / 'bin'}")
    monkeypatch.setenv("PYTHONPATH", str(folder))


def started(sample, files, *options, agent="cat"):
    sample.write({"TODO.md": "- [ ] one\n", ".gitignore": "__pycache__\nlog\ntmp\n*.sqlite3\n", **files})
    for program in sample.root.glob("bin/*"):
        program.chmod(0o755)
    sample.commit()
    said = sample.treadle("init", "--name", "work", "--agent", agent, *options).stdout
    sample.commit()
    return said


def complaint(sample, change):
    """What the check of migrations says of a change, or nothing if it passes. It must leave the files as they are."""
    [check] = [each for each in load_loop(sample.root, "work").check if "-migrations.sh" in each]
    base = sample.git("rev-parse", "HEAD")
    sample.commit(change)
    variables = {**os.environ, "TREADLE_BASE": base, "TREADLE_CHECKOUT": str(sample.root)}
    done = subprocess.run(
        ["sh", "-c", check], cwd=sample.root, env=variables, capture_output=True, text=True, check=False
    )
    assert not sample.git("status", "--porcelain")
    sample.git("reset", "-q", "--hard", base)
    return done.stdout + done.stderr if done.returncode else ""


def test_parallel_django_tasks_each_have_a_postgresql_and_only_one_lands_on_a_head(sample):
    cases = ""
    for name, other, line in (("Pen", "Cup", "1i"), ("Cup", "Pen", "$a")):
        table = f"m.CreateModel('{name}', [{ID}])"
        files = {
            f"shop/models/{name}.py": f"from django.db import models\nclass {name}(models.Model):\n    pass\n",
            f"shop/migrations/0002_{name}.py": MIGRATION.format([("shop", "0001_first")], table),
            f"shop/test_{name}.py": TEST.format(name),
        }
        edit = f"sed -i '{line} from .{name} import {name}' shop/models/__init__.py"
        cases += f'{name.lower()}) touch "$NOTES/{name}"; await {other}; {edit}\n{put(files)};;\n'
    agent = sample.agent(f"case $TREADLE_TASK in\n{cases}esac")
    assert "with 1 test" in started(sample, DJANGO | {"TODO.md": "- [ ] pen\n- [ ] cup\n"}, agent=agent)
    file = sample.root / ".treadle/loops/work.md"
    file.write_text(with_keys(file.read_text(), file.name, {"parallel": 2}))
    sample.treadle("run", "--max-attempts=1", code=3)
    landed, refused = sorted(sample.tasks().values(), key=lambda task: task["state"])
    assert (landed["state"], landed["proof"], refused["state"]) == ("done", "proved", "failed")
    assert "Conflicting migrations" in sample.treadle("show", refused["id"]).stdout
    assert not sample.survivors()


def test_django_migrations_must_bring_the_database_of_the_base_to_the_models(sample):
    started(sample, DJANGO, "--no-trial")
    model = {"shop/models/__init__.py": f"{MODEL}    year = models.TextField()\n"}
    added = "m.AddField('Book', 'year', models.TextField())"

    def second(operations):
        return {"shop/migrations/0002_year.py": MIGRATION.format([("shop", "0001_first")], operations)}

    assert not complaint(sample, model | second(added))
    assert "'year'" in complaint(sample, model)
    assert "no_such" in complaint(sample, second("m.RunSQL('SELECT * FROM no_such')"))
    edited = {"shop/migrations/0001_first.py": MIGRATION.format([], f"{FIRST}, {added}")}
    assert "differ in ['year']" in complaint(sample, model | edited)


REVISION = (
    "from alembic import op\nimport sqlalchemy as sa\nrevision, down_revision = {!r}, {!r}\ndef upgrade():\n    {}\n"
)
TABLES = "import sqlalchemy as sa\ndata = sa.MetaData()\nsa.Table('book', data, sa.Column('id', sa.Integer){})\n"


def alembic_files(url):
    return {
        "alembic.ini": "[alembic]\nscript_location = db\n",
        "db/env.py": f"""
            import sqlalchemy, tables
            from alembic import context
            with sqlalchemy.create_engine({url!r}).begin() as connection:
                context.configure(connection, target_metadata=tables.data)
                context.run_migrations()
        """,
        "db/versions/a.py": REVISION.format("a", None, "op.create_table('book', sa.Column('id', sa.Integer))"),
        "tables.py": TABLES.format(""),
        "test_tables.py": "def test_it(): pass\n",
    }


def test_alembic_migrations_are_applied_to_a_scratch_file_and_have_one_head(sample):
    started(sample, alembic_files(f"sqlite:///{sample.notes}/yours.db"))
    model = {"tables.py": TABLES.format(", sa.Column('year', sa.Integer)")}
    new = {"db/versions/b.py": REVISION.format("b", "a", "op.add_column('book', sa.Column('year', sa.Integer))")}
    assert not complaint(sample, model | new)
    assert "year" in complaint(sample, model)
    assert "Multiple head" in complaint(sample, model | new | {"db/versions/c.py": REVISION.format("c", "a", "pass")})
    assert not (sample.notes / "yours.db").exists()


def test_no_migration_reaches_a_server_that_the_settings_name(sample):
    with socket.create_server(("127.0.0.1", 0)) as yours:
        yours.setblocking(False)
        said = started(sample, alembic_files(f"postgresql+psycopg://me@127.0.0.1:{yours.getsockname()[1]}/live"))
        with pytest.raises(BlockingIOError):
            yours.accept()
    assert "no check applies them" in said and not (sample.root / ".treadle/work").exists()


def test_rails_migrations_must_bring_the_schema_of_the_base_to_the_new_one(sample):
    schema = "ActiveRecord::Schema.define(version: {}) do\n  create_table(:books) {{ |t| {} }}\nend\n"
    files = {
        "Gemfile": "gem 'railties'\ngem 'activerecord'\ngem 'sqlite3'\n",
        "Rakefile": "require_relative 'config/application'\nRails.application.load_tasks\n",
        "bin/rails": "#!/usr/bin/env ruby\nAPP_PATH = File.expand_path('config/application')\n"
        "require 'rails/commands'\n",
        "config.ru": "",
        "config/application.rb": "require 'rails'\nrequire 'active_record/railtie'\n"
        "class Shop < Rails::Application\n  config.eager_load = false\nend\n",
        "config/environment.rb": "require_relative 'application'\nRails.application.initialize!\n",
        "config/database.yml": "test: {adapter: sqlite3, database: db/test.sqlite3}\n",
        "db/schema.rb": schema.format(5, "t.text :title"),
    }
    started(sample, files, "--no-trial")

    def migration(table):
        body = f"def change\n    add_column :{table}, :year, :integer\n  end"
        return {"db/migrate/7_year.rb": f"class Year < ActiveRecord::Migration[6.1]\n  {body}\nend\n"}

    declared = {"db/schema.rb": schema.format(7, "t.integer :year; t.text :title")}
    assert not complaint(sample, declared | migration("books"))
    assert "no such table" in complaint(sample, declared | migration("no_such"))
    assert 'only in the migrated database: "books"' in complaint(sample, migration("books"))
    assert 'only in the schema file: "books"' in complaint(sample, declared)


def test_each_check_has_an_empty_mysql_database(sample):
    test = """
        import os, pymysql
        def test_it():
            host, port, user, word, name = (os.environ[f"DB_{n}"] for n in "HOST PORT USER PASSWORD NAME".split())
            connection = pymysql.connect(host=host, port=int(port), user=user, password=word, database=name)
            assert connection.cursor().execute("CREATE TABLE once (id INT)") == 0
    """
    files = {".github/workflows/ci.yml": CI % "mysql", "test_it.py": test}
    assert "with 1 test" in started(sample, files) and "mysql.sh" in load_loop(sample.root, "work").check[0]
    assert "with 1 test" in sample.treadle("init", "--name", "again", "--agent", "cat").stdout
    assert not sample.survivors()


def test_tests_that_expect_their_tables_get_a_migrated_database(sample):
    files = alembic_files("URL") | {
        ".github/workflows/ci.yml": CI.replace("python", "alembic upgrade head && python") % "postgres"
    }
    files["db/env.py"] = files["db/env.py"].replace("'URL'", "'postgresql+psycopg://'")
    files["test_tables.py"] = "import psycopg\ndef test_it():\n    psycopg.connect().execute('SELECT id FROM book')\n"
    started(sample, files)
    loop = load_loop(sample.root, "work")
    assert len(loop.check) == 2 and not loop.allow_red
    assert "COMPARE=later" in narrowed(loop.check[1], ["test_tables.py"], lambda _: b"def test_it(): ...")


def test_tests_that_fail_on_their_own_server_are_not_tried_on_the_persons(sample):
    with socket.create_server(("127.0.0.1", 0)) as yours:
        yours.setblocking(False)
        address = f"os.getenv('DATABASE_URL', 'host=127.0.0.1 port={yours.getsockname()[1]} connect_timeout=2')"
        test = f"import os, psycopg\ndef test_it():\n    assert not psycopg.connect({address})\n"
        steps = "on: push\njobs: {a: {steps: [{run: docker compose up -d db}, {run: pytest}]}}"
        started(sample, {".github/workflows/ci.yml": steps, "requirements-prod.txt": "psycopg", "test_it.py": test})
        with pytest.raises(BlockingIOError):
            yours.accept()
    assert "postgres.sh" in load_loop(sample.root, "work").check[0]


def test_tests_with_a_fixed_address_are_told_the_one_thing_to_change(sample):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        test = (
            f"import psycopg\ndef test_it():\n    psycopg.connect(host='127.0.0.1', port={closed.getsockname()[1]})\n"
        )
        sample.commit({".github/workflows/ci.yml": CI % "postgres", "test_it.py": test})
        assert "address from DATABASE_URL" in sample.treadle("init", "--agent", "cat", code=2).stderr
    assert not (sample.root / ".treadle").exists()
