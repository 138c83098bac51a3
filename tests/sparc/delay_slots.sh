#!/bin/sh
# Counts the delay slots in the code of the real programs, as objdump reads it, and fails unless at
# least half of each program's hold something other than a nop. A `ba,a` has no slot.
# Usage: delay_slots.sh KEEL_WASM FILE.wasm...
set -eu
keel_wasm=$1
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

count() { # TARGET FEATURES FILE.wasm
    "$keel_wasm" compile --target "$1" --features "$2" --dump "$scratch/code" "$3" >/dev/null
    sparc64-linux-gnu-objdump -D -z -b binary -m sparc:v9 -EB --no-show-raw-insn "$scratch/code" |
        awk -v name="$1, features $2, $(basename "$3")" '
            in_slot { slots++; filled += $2 != "nop" }
            { in_slot = $2 ~ /^(f?b|call|jmp|ret)/ && $2 !~ /^(b,a|btst)$/ }
            END {
                printf "%s: %d of %d, %.0f%%\n", name, filled, slots, 100 * filled / slots
                exit 2 * filled < slots
            }'
}

status=0
for module; do
    count sparc64 none "$module" || status=1
    count sparc32 none "$module" || status=1
    count sparc32 host "$module" || status=1
done
exit $status
