#!/bin/sh
# Prints the table of docs/performance.md that sets each port's code beside gcc -O2's, for the real
# programs at their smallest size of work. Each run's output is checked, and its figures go to
# standard error.
# Usage: against_gcc.sh PRESET..., from the top folder, once `default` and those are configured.
# KEEL_TIER names the tier, which is fast by default.
set -eu
tier=${KEEL_TIER:-fast}
programs=build/default/programs
plugin=build/default/tests/programs/libcount-generated.so
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cmake --build build/default --target programs count-generated >&2

# Prints the instructions that a command runs. Usage: count COMMAND...
count() {
    timeout 600 $emulator -plugin "$plugin,all=on" "$@" <"$stem.input" >"$scratch/output" \
        2>"$scratch/log" || { echo "$* failed: $(cat "$scratch/log")" >&2 && exit 1; }
    sed -n 's/^instructions=//p' "$scratch/log"
}

count_checked() {
    count "$@" 1
    "$stem.native" 1 <"$stem.input" | cmp - "$scratch/output" >&2
}

# Prints Keel's bytes and GCC's, then Keel's instructions, without those of compiling, and GCC's.
measure() {
    twin=build/$preset/programs/${stem##*/}
    compiling=$(count "build/$preset/bin/keel-wasm" compile --tier "$tier" "$stem.wasm")
    bytes=$(sed -n 's/.*code_bytes=//p' "$scratch/output")
    gcc_bytes=$(size -A "$twin.o" | awk '$1 ~ /^\.text/ { sum += $2 } END { print sum }')
    running=$(count_checked "build/$preset/bin/keel-wasm" run --tier "$tier" "$stem.wasm")
    gcc_running=$(count_checked "$twin.gcc")
    echo "$bytes $gcc_bytes $((running - compiling)) $gcc_running $preset ${stem##*/}"
}

echo '| Target | Code, KiB | GCC | Ratio | For Duktape | Run, millions | GCC | Mean ratio | Worst |'
echo '|---|---|---|---|---|---|---|---|---|'
for preset; do
    cmake --build "build/$preset" --target keel-wasm programs-gcc >&2
    emulator=$(cat "build/$preset/programs/emulator.txt")
    : "${emulator:=qemu-$(uname -m)}"
    for module in "$programs"/*.wasm; do
        stem=${module%.wasm}
        measure
    done >"$scratch/rows"
    cat "$scratch/rows" >&2
    awk -v host="$(uname -m)" '
        {
            for (i = 1; i <= 4; i++) sum[i] += $i
            logs += log($3 / $4)
            if ($3 / $4 > worst) { worst = $3 / $4; program = $6 }
            if ($6 == "duktape") duktape = $1 / $2
            target = $5 == "default" ? host : $5
        }
        END {
            printf "| %s | %.0f | %.0f | %.1f | %.1f | %.0f | %.0f | %.2f | %.2f, %s |\n", target,
                sum[1] / 1024, sum[2] / 1024, sum[1] / sum[2], duktape, sum[3] / 1e6,
                sum[4] / 1e6, exp(logs / NR), worst, program
        }' "$scratch/rows"
done
