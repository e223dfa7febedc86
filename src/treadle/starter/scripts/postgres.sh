db_create() {
  for db_programs in "$(dirname "$(command -v initdb || echo /)")" "$(pg_config --bindir 2>/dev/null)" \
    $(ls -d /usr/lib/postgresql/*/bin /usr/pgsql-*/bin /opt/homebrew/opt/postgresql*/bin 2>/dev/null | sort -r); do
    [ -x "$db_programs/initdb" ] && break
  done
  [ -x "$db_programs/initdb" ] || { echo "No server is installed: initdb was not found."; return 1; }
  echo "$db_password" >"$db_home/password"
  db_as= # PostgreSQL does not run as root
  if [ "$(id -u)" = 0 ]; then
    db_as="unshare --user"
    $db_as true || { db_as="setpriv --reuid=65534 --regid=65534 --clear-groups" && chown -R 65534 "$db_home"; }
  fi
  for db_locale in en_US.UTF-8 C.UTF-8; do
    $db_as "$db_programs/initdb" -D "$db_home/data" -U "$db_user" --pwfile="$db_home/password" -A scram-sha-256 \
      -E UTF8 --locale="$db_locale" --no-sync && break
  done || return
  printf '%s\n' "listen_addresses = '127.0.0.1'" "unix_socket_directories = ''" "fsync = off" "log_connections = on" \
    "lc_messages = 'C'" >>"$db_home/data/postgresql.conf"
  echo "CREATE DATABASE \"$db_name\"" | $db_as "$db_programs/postgres" --single -F -D "$db_home/data" postgres
}

db_start() {
  echo "port = $db_port" >>"$db_home/data/postgresql.conf"
  $db_as "$db_programs/pg_ctl" start -D "$db_home/data" </dev/null || return
  unset PGHOSTADDR PGSERVICE PGSSLMODE
  export PGHOST=127.0.0.1 PGPORT="$db_port" PGUSER="$db_user" PGPASSWORD="$db_password" PGDATABASE="$db_name"
}

db_was_used() { grep -q "connection authorized" "$db_home/log"; }

db_halt() { $db_as "$db_programs/pg_ctl" stop -m immediate -D "$db_home/data"; }
