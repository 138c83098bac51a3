#!/bin/sh
# Runs every .wast file of a folder, and checks the sum of their closing counts. Exits with 77 if
# there are none.
# Usage: scripts.sh FOLDER PATTERN BATCH KEEL_WASM... spec [OPTION...]
# BATCH is how many scripts one process runs.
set -eu
folder=$1 pattern=$2 batch=$3
shift 3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

count=0
for script in "$folder"/*.wast; do
    [ -f "$script" ] || { echo "no scripts in $folder"; exit 77; }
    mkdir -p "$scratch/batch$((count / batch))"
    wast2json "$script" -o "$scratch/batch$((count / batch))/$(basename "$script" .wast).json"
    count=$((count + 1))
done

status=0
for scripts in "$scratch"/batch*; do
    "$@" "$scripts"/*.json >"$scratch/output" || status=1
    tail -n 1 "$scratch/output" |
        grep -x '[0-9]* passed, [0-9]* failed, [0-9]* skipped' >>"$scratch/counts" ||
        { echo "the run ended without its count:" "$scripts"/*.json; status=1; }
done
total=$(awk '{ p += $1; f += $3; s += $5 } END { printf "%d passed, %d failed, %d skipped", p, f, s }' \
    "$scratch/counts")
echo "$total"
[ $status -eq 0 ] && echo "$total" | grep -qx "$pattern"
