schema=${SCHEMA:-prisma/schema.prisma}
settings=$(cat "$schema" prisma.config.* 2>/dev/null | grep -iE '^[[:space:]]*(direct)?url *[=:]') || true
if grep -q 'provider *= *"sqlite"' "$schema"; then
  url=file:$scratch/db.sqlite3
elif [ -n "${TREADLE_DATABASE_PORT:-}" ]; then
  url=$DATABASE_URL
fi
if [ -z "${url:-}" ] || echo "$settings" | grep -qvE 'env[(.[]|file:'; then
  echo "error: the settings name a database that is no scratch one"
  exit 1
fi
for name in $(echo "$settings" | sed -n 's/.*env[^A-Za-z]*\([A-Za-z_0-9]*\).*/\1/p'); do export "$name=$url"; done

on_base "$(dirname "$schema")/migrations" "$@" migrate deploy --schema "$schema"
"$@" migrate deploy --schema "$schema"
[ "$COMPARE" = yes ] || exit 0
if "$@" migrate diff --help | grep -q from-config-datasource; then # Prisma 7
  "$@" migrate diff --exit-code --from-config-datasource --to-schema "$schema"
else
  "$@" migrate diff --exit-code --from-schema-datasource "$schema" --to-schema-datamodel "$schema"
fi
