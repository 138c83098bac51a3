#!/bin/sh
# Checks that two builds make the same objects of the same random programs, for every port.
# Usage: same_bytes.sh OTHER_KEEL_FUZZ KEEL_FUZZ...
set -eu
seeds=300
other=$1
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$other" --digest $seeds >"$scratch/other"
"$@" --digest $seeds >"$scratch/this"
[ -s "$scratch/this" ]
diff "$scratch/other" "$scratch/this"
