# Applies the migrations to a scratch database as the base leaves it, and compares the outcome with the <title>.
# Its arguments are the command that runs the framework. With COMPARE=no it only applies them;
# COMPARE=later readies a database for the tests.
# `treadle init` wrote this; it is yours to edit.
set -eu
scratch=${TMPDIR:-/tmp}/migrations.$(head -c 16 /dev/urandom | git hash-object --stdin)
mkdir -m 700 "$scratch"
trap 'rm -rf "$scratch"' EXIT
export SCRATCH="$scratch" COMPARE="${COMPARE:-yes}" PYTHONDONTWRITEBYTECODE=1

# on_base PATHS COMMAND...: runs the command with the base's files there. Never where work is not committed.
on_base() {
  paths=$1 code=0
  shift
  [ "$COMPARE" != later ] || return 0
  [ -n "${TREADLE_BASE:-}" ] && git diff --quiet HEAD && ! git diff --quiet "$TREADLE_BASE" HEAD -- "$paths" || return 0
  echo "Making the database as the base leaves it."
  GIT_INDEX_FILE=$scratch/index git read-tree HEAD
  GIT_INDEX_FILE=$scratch/index git restore -SW --source="$TREADLE_BASE" -- "$paths"
  "$@" || code=$?
  GIT_INDEX_FILE=$scratch/index git restore -SW --source=HEAD -- "$paths"
  made=yes
  echo "Applying the migrations that are new. One that the base has already is not run again."
  return $code
}

