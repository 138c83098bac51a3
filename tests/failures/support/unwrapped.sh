#!/bin/sh
# Fails if the libraries call anything that is neither wrapped nor known not to fail.
# Usage: unwrapped.sh "WRAPPED NAMES" ARCHIVE...
set -eu
wrapped=$1
shift
symbols=$(nm --format=posix "$@" 2>/dev/null)

escaped=$(echo "$symbols" | awk -v wrapped="$wrapped" -v list="$(dirname "$0")/cannot_fail.txt" '
  BEGIN {
    gsub(/ /, "|", wrapped)
    known = wrapped
    while ((getline line < list) > 0)
      if (line !~ /^(#|$)/) {
        gsub(/ /, "|", line)
        known = known "|" line
      }
  }
  $2 ~ /^[Uwv]$/ { used[$1] = 1; next }
  { defined[$1] = 1 }
  END {
    if (!("mmap64" in used))
      print "(no calls were found at all)"
    for (name in used)
      if (!(name in defined) && name !~ "^(" known ")$")
        print name
  }')

if [ -n "$escaped" ]; then
  echo "Wrap these in calls.c, or add them to cannot_fail.txt:" $escaped
  exit 1
fi
