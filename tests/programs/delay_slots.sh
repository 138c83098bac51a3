#!/bin/sh
# Counts the delay slots in the code of the real programs, as objdump reads it, and fails unless at
# least half of each program's hold something other than a nop.
# Usage: delay_slots.sh KEEL_WASM PROGRAMS_FOLDER TARGET FEATURES WITH BUT OBJDUMP...
# The mnemonics that have a slot match WITH, and do not match BUT.
set -eu
keel_wasm=$1 programs=$2 target=$3 features=$4 with=$5 but=$6
shift 6
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

status=0
for module in "$programs"/*.wasm; do
    "$keel_wasm" compile --target "$target" --features "$features" --dump "$scratch/code" \
        "$module" >/dev/null
    "$@" -D -z -b binary --no-show-raw-insn "$scratch/code" |
        awk -v name="$(basename "$module")" -v with="$with" -v but="$but" '
            in_slot { slots++; filled += $2 != "nop" }
            { in_slot = $2 ~ with && $2 !~ but }
            END {
                printf "%s: %d of %d, %.0f%%\n", name, filled, slots, 100 * filled / slots
                exit 2 * filled < slots
            }' || status=1
done
exit $status
