# Whatever env.py connects to must be a scratch database.
guarded='
import os, runpy, sys
from sqlalchemy import event
from sqlalchemy.engine import Engine

@event.listens_for(Engine, "do_connect")
def only_to_scratch(dialect, record, arguments, options):
    if dialect.name == "sqlite":
        arguments[:] = [os.environ["SCRATCH"] + "/db.sqlite3"]
        return
    usual = os.environ.get("PGPORT") if dialect.driver.startswith(("psycopg", "asyncpg")) else None
    is_named = str(options.get("port") or usual) == os.environ.get("TREADLE_DATABASE_PORT")
    if not is_named or any(arguments) or {"service", "dsn", "unix_socket"} & set(options):
        sys.exit("error: the settings name a database that is no scratch one")

del sys.argv[0]
runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
'
tool=${ALEMBIC:-alembic} # or `flask db`
on_base ':(top,glob)**/versions/**/*.py' "$@" -c "$guarded" $tool upgrade head
"$@" -c "$guarded" $tool upgrade head
[ "$COMPARE" != yes ] || "$@" -c "$guarded" $tool check
