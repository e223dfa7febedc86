export RAILS_ENV=test
if [ -z "$(git ls-files db/schema.rb db/structure.sql)" ]; then
  export SCHEMA="$scratch/migrated"
  "$@" db:drop db:create
  on_base db "$@" db:migrate
  "$@" db:migrate
  exit
fi

made=no
on_base db "$@" db:test:prepare
[ $made = yes ] || "$@" db:test:prepare
touch "$scratch/migrated" "$scratch/declared"
SCHEMA=$scratch/migrated "$@" db:migrate db:schema:dump
[ "$COMPARE" = yes ] && [ $made = yes ] || exit 0

# Both sides are dumped here, so that the version of Rails makes no difference. Nor does the order of columns.
"$@" db:test:prepare
SCHEMA=$scratch/declared "$@" db:schema:dump
awk '
  /^ *(create_table|CREATE TABLE)/ { table = ($1 == "CREATE" ? $3 : $2) " " }
  /^ *(end|\);)$/ { table = "" }
  !/^ *(#|--|\\|end$|$)/ { sub(/[,;]$/, ""); count[table $0] += FILENAME ~ /migrated$/ ? 1 : -1 }
  END {
    for (line in count) if (count[line]) {
      print "error: only in the " (count[line] > 0 ? "migrated database: " : "schema file: ") line
      differs = 1
    }
    exit differs
  }' "$scratch/migrated" "$scratch/declared"
