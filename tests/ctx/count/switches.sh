#!/bin/sh
# Prints the instructions that a switch takes on each target, its helper and the loop included.
# Usage: switches.sh PRESET..., from the top folder, once `default` and those presets are configured.
set -eu
plugin=build/default/tests/programs/libcount-generated.so
cmake --build build/default --target count-generated >&2

# Usage: count CASE ROUNDS
count() {
    log=$(timeout 120 $emulator -plugin "$plugin,all=on" "build/$preset/bin/run-switches" "$@" 2>&1)
    echo "${log##*instructions=}"
}

# The difference of two runs leaves out start-up. Usage: cell CASE STEPS_IN_A_ROUND
cell() {
    fewer=$(count "$1" 10000)
    more=$(count "$1" 20000)
    awk "BEGIN { printf \" %g |\", int(($more - $fewer) / 1000 / $2 + 0.5) / 10 }"
}

echo '| Target | Switch | Lean switch | Resume or yield | Create | Create a fiber |'
echo '|---|---|---|---|---|---|'
for preset; do
    cmake --build "build/$preset" --target run-switches >&2
    emulator=$(tr ';' ' ' <"build/$preset/tests/ctx/count/emulator.txt")
    : "${emulator:=qemu-$(uname -m)}"
    printf '| %s |' "$preset"
    cell pingpong 2
    cell pingpong-lean 2
    cell fiber 2
    cell create 1
    cell fiber-create 1
    echo
done
