#!/bin/bash
# Prints the table of docs/i860.md: the real programs in the i860 simulator, compiling included,
# beside their mipsel build by gcc -O2 under qemu-user. The two must print the same.
# Usage: speed.sh [DIVISOR], from the top folder, once `default` and `mipsel` are configured.
# Each program does the work of its benchmark, divided by DIVISOR: 10 by default.
set -eu
divisor=${1:-10}
programs=${KEEL_PROGRAMS:-build/default/programs}
twins=${KEEL_TWINS:-build/mipsel/programs}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
[ -n "${KEEL_PROGRAMS:-}" ] || cmake --build build/default --target keel-wasm programs >&2
[ -n "${KEEL_TWINS:-}" ] || cmake --build build/mipsel --target programs-gcc >&2

# Prints the user time of a command. Usage: seconds OUTPUT COMMAND...
seconds() {
    local TIMEFORMAT=%U
    { time timeout 600 "${@:2}" "$work" <"$programs/$name.input" >"$scratch/$1"; } 2>&1
}

echo '| Program | i860 simulator | mipsel under qemu-user | Ratio |'
echo '|---|--:|--:|--:|'
for module in "$programs"/*.wasm; do
    name=$(basename "$module" .wasm)
    whole=$(sed -n 's/.*work_size(argc, argv, \([0-9]*\)).*/\1/p' "tests/programs/$name.c")
    work=$(((whole + divisor - 1) / divisor))
    simulated=$(seconds i860 build/default/bin/keel-wasm run --target i860 "$module")
    emulated=$(seconds mipsel qemu-mipsel "$twins/$name.gcc")
    cmp "$scratch/i860" "$scratch/mipsel" >&2
    awk -v n="$name" -v s="$simulated" -v e="$emulated" \
        'BEGIN { printf "| %s | %.2f s | %.2f s | %.1f |\n", n, s, e, s / e }'
done
