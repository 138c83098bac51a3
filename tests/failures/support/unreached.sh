#!/bin/sh
# Fails if a public function is neither in a scenario nor listed as needing none.
# Usage: unreached.sh PROJECT_FOLDER
set -eu
cd "$1"
list=tests/failures/support/needs_no_scenario.txt

# Prints "HEADER NAME" for each exported function.
declared() {
  for header in $(find core ctx loader codegen targets -path '*/include/keel/*.h'); do
    sed -n "s/^KEEL_API.*[ *]\(keel_[a-z0-9_]*\)[(;].*/${header##*/} \1/p" "$header"
  done
}

called=$(find tests/failures -name '*.[ch]' -exec grep -oh 'keel_[a-z0-9_]*' {} + | sort -u | xargs)
missed=$(declared | awk -v called=" $called " -v excused="$(grep -v '^#' $list | xargs | tr ' ' '|')" '
  $1 !~ "^(" excused ")$" && $2 !~ "^keel_(" excused ")$" && !index(called, " " $2 " ") { print $2 }
  END { if (NR < 100) print "(the headers were not found)" }')

if [ -n "$missed" ]; then
  echo "Call these in a scenario, or add them to $list:" $missed
  exit 1
fi
