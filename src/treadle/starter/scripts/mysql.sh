db_create() {
  db_server=$(PATH="$PATH:/usr/sbin:/usr/libexec" && { command -v mariadbd || command -v mysqld; }) ||
    { echo "No server is installed: mysqld was not found."; return 1; }
  printf '%s\n' "[mysqld]" "datadir=$db_home/data" "socket=$db_home/socket" "user=$(id -un)" "bind-address=127.0.0.1" \
    "character-set-server=utf8mb4" "innodb-flush-log-at-trx-commit=0" "loose-mysqlx=0" >"$db_home/my.cnf"
  case $("$db_server" --version) in
    *MariaDB*) mariadb-install-db --defaults-file="$db_home/my.cnf" --skip-test-db ;;
    *) "$db_server" --defaults-file="$db_home/my.cnf" --initialize-insecure ;;
  esac || return
  printf '%s\n' "CREATE DATABASE IF NOT EXISTS \`$db_name\`;" "DROP USER IF EXISTS 'root'@'localhost';" \
    "CREATE USER IF NOT EXISTS '$db_user'@'%' IDENTIFIED BY '$db_password';" "GRANT ALL ON *.* TO '$db_user'@'%';" \
    "SET GLOBAL general_log_file = '$db_home/queries', general_log = 1;" >"$db_home/start.sql"
}

db_start() {
  echo "port=$db_port" >>"$db_home/my.cnf"
  "$db_server" --defaults-file="$db_home/my.cnf" --init-file="$db_home/start.sql" </dev/null &
  db_process=$!
  until grep -q "ready for connections" "$db_home/log"; do
    kill -0 "$db_process" || return
    sleep 0.1
  done
  export MYSQL_HOST=127.0.0.1 MYSQL_TCP_PORT="$db_port" MYSQL_UNIX_PORT="$db_home/socket" MYSQL_PWD="$db_password"
}

db_was_used() { grep -q " Connect" "$db_home/queries"; }

db_halt() { kill -9 "$db_process" && wait "$db_process"; }
