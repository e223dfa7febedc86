# Starts an empty <title> server for the shell that reads this file with `.`, and removes it when that shell ends.
# So each check has a database of its own, and yours is never touched. `treadle init` wrote this; it is yours to edit.

db_user=<user>
db_name=<name>
db_password=<password>

db_random() { od -An -N"$1" -tx1 /dev/urandom | tr -d ' \n'; }

db_stop() {
  db_was_used || echo "Nothing connected to the database server of this check." >&2
  db_halt >/dev/null 2>&1
  rm -rf "$db_home"
  db_home=
}

<server>
[ -z "${db_home:-}" ] || db_stop
db_home=$(mktemp -d "${TMPDIR:-/tmp}/db.XXXXXX") || return
db_password=${db_password:-$(db_random 16)}
trap db_stop EXIT
db_create >"$db_home/log" 2>&1 &&
  for _ in 1 2 3 4 5; do # another program may have the port
    db_port=$((40000 + 0x$(db_random 2) % 20000))
    db_start >>"$db_home/log" 2>&1 && break
  done || {
  echo "The database server of this check did not start:" >&2
  tail -n 20 "$db_home/log" >&2
  trap - EXIT
  rm -rf "$db_home"
  db_home=
  return 1
}

# Where the project looks for its database. Migrations are applied to no server but the one on TREADLE_DATABASE_PORT.
export TREADLE_DATABASE_PORT="$db_port"
<variables>
