#!/bin/sh
# Checks that two builds make the same objects of the same random programs, for every port.
# Usage: same_bytes.sh SEEDS OTHER_KEEL_FUZZ KEEL_FUZZ...
set -eu
seeds=$1
other=$2
shift 2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$other" --digest "$seeds" >"$scratch/other"
"$@" --digest "$seeds" >"$scratch/this"
[ -s "$scratch/this" ]
diff "$scratch/other" "$scratch/this"
