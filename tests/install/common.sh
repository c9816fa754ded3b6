# Sourced by the scripts in this folder. They take their compilers from CC, CXX and FC.
here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export SHOAL_DEVICE=cpu

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# Usage: run_programs FOLDER
run_programs() {
  for program in "$1"/eigenvalues-* "$1"/accel-*; do
    "$program" || fail "$program"
  done
}

# Usage: refuses TEXT COMMAND...
refuses() {
  text=$1
  shift
  if "$@" >"$scratch/refusal" 2>&1 || ! tr -s ' \n' ' ' <"$scratch/refusal" | grep -q "$text"; then
    cat "$scratch/refusal"
    fail "expected \"$text\" from: $*"
  fi
}
