#!/bin/sh
# Runs every .wast file of a folder, and checks the sum of their closing counts. Exits with 77 if
# there are none.
# Usage: scripts.sh FOLDER PATTERN KEEL_WASM... spec [OPTION...]
set -eu
folder=$1 pattern=$2
shift 2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Each has a process of its own, because qemu-user keeps 48 MB for every memory that ever had guards.
status=0
for script in "$folder"/*.wast; do
    [ -f "$script" ] || { echo "no scripts in $folder"; exit 77; }
    json=$scratch/$(basename "$script" .wast).json
    wast2json "$script" -o "$json"
    "$@" "$json" >"$scratch/output" || status=1
    tail -n 1 "$scratch/output" |
        grep -x '[0-9]* passed, [0-9]* failed, [0-9]* skipped' >>"$scratch/counts" ||
        { echo "$script: the run ended without its count"; status=1; }
done
total=$(awk '{ p += $1; f += $3; s += $5 } END { printf "%d passed, %d failed, %d skipped", p, f, s }' \
    "$scratch/counts")
echo "$total"
[ $status -eq 0 ] && echo "$total" | grep -qx "$pattern"
