migrate='
import os, sys
from django.apps import apps
from django.core.management import call_command
from django.db import connection, router

database = connection.settings_dict
if connection.vendor == "sqlite":
    connection.close()
    database["NAME"] = os.environ["SCRATCH"] + "/db.sqlite3"
else:
    port = os.environ.get("TREADLE_DATABASE_PORT")
    is_named = str(database["PORT"] or os.environ.get("PGPORT")) == port
    if not is_named or {"service", "port", "read_default_file"} & set(database["OPTIONS"]):
        sys.exit("error: the settings name a database that is no scratch one")
call_command("migrate", interactive=False, verbosity=0)
if os.environ["COMPARE"] == "yes":
    call_command("makemigrations", check_changes=True, dry_run=True, interactive=False)
    call_command("migrate", run_syncdb=True, interactive=False, verbosity=0)
    cursor, tables = connection.cursor(), connection.introspection.table_names()
    for model in apps.get_models(include_auto_created=True):
        if model._meta.can_migrate(connection) and router.allow_migrate_model("default", model):
            table = model._meta.db_table
            found = connection.introspection.get_table_description(cursor, table) if table in tables else []
            if odd := {each.name for each in found} ^ {each.column for each in model._meta.local_concrete_fields}:
                sys.exit(f"error: the table {table} and its model differ in {sorted(odd)}. Add a new migration.")
'
run='import os; exec(os.environ["MIGRATE"], {})'
on_base ':(top,glob)**/migrations/*.py' env MIGRATE="$migrate" COMPARE=no "$@" shell -c "$run"
MIGRATE=$migrate "$@" shell -c "$run"
