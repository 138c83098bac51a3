#!/bin/sh
# Runs every .wast file of a folder, and checks the closing line. Exits with 77 if there are none.
# Usage: scripts.sh FOLDER PATTERN KEEL_WASM... spec [OPTION...]
set -eu
folder=$1 pattern=$2
shift 2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for script in "$folder"/*.wast; do
    [ -f "$script" ] || { echo "no scripts in $folder"; exit 77; }
    wast2json "$script" -o "$scratch/$(basename "$script" .wast).json"
done
status=0
"$@" "$scratch"/*.json >"$scratch/output" || status=$?
cat "$scratch/output"
[ $status -eq 0 ] && tail -n 1 "$scratch/output" | grep -qx "$pattern"
