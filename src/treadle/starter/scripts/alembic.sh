# Whatever env.py connects to must be a scratch database.
guarded='
import os, runpy, sys
from sqlalchemy import event
from sqlalchemy.engine import Engine

@event.listens_for(Engine, "do_connect")
def only_to_scratch(dialect, record, arguments, options):
    port = os.environ.get("TREADLE_DATABASE_PORT")
    if dialect.name == "sqlite":
        arguments[:] = [os.environ["SCRATCH"] + "/db.sqlite3"]
    elif str(options.get("port") or os.environ.get("PGPORT")) != port or any(port not in each for each in arguments if each):
        sys.exit("error: the settings name a database that is no scratch one")

del sys.argv[0]
runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
'
tool=${ALEMBIC:-alembic} # or `flask db`
on_base ':(top,glob)**/versions/**/*.py' "$@" -c "$guarded" $tool upgrade head
"$@" -c "$guarded" $tool upgrade head
[ "$COMPARE" = no ] || "$@" -c "$guarded" $tool check
