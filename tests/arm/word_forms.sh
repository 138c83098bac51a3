#!/bin/sh
# Prints the tables of docs/immediates.md: what each way to load a word costs the real programs.
# Usage: word_forms.sh [HOST_BUILD [ARM_BUILD]], once the presets `default` and `arm` are built.
set -eu
host=${1:-build/default} arm=${2:-build/arm}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Prints the bytes of code and the instructions that run. Usage: measure STEM OPTION...
measure() {
    stem=$1
    shift
    timeout 600 qemu-arm "$arm/bin/keel-wasm" compile "$@" "$stem.wasm" >"$scratch/log"
    timeout 600 qemu-arm -plugin "$host/tests/programs/libcount-generated.so" "$arm/bin/keel-wasm" \
        run "$@" "$stem.wasm" 1 <"$stem.input" >"$scratch/output" 2>>"$scratch/log"
    "$stem.native" 1 <"$stem.input" | cmp - "$scratch/output" >&2
    sed -n 's/.*\(code_bytes\|instructions\)=\([0-9]*\).*/\2/p' "$scratch/log" | tr '\n' ' '
}

# The first form is given in full, and the others against it. Usage: table FEATURES FORM...
table() {
    features=$1
    shift
    for module in "$host"/programs/*.wasm; do
        printf '%s ' "$(basename "$module" .wasm)"
        for form; do
            measure "${module%.wasm}" --features "$features" --words "$form"
        done
        echo
    done >"$scratch/rows"
    awk -v forms="$*" '
        function row(name, size, count, ratios,    i, k) {
            printf "| %s | %s |", name, size
            for (k = 0; k < 2; k++) {
                for (i = 2; i <= n; i++) printf " %+.2f%% |", 100 * (ratios[2 * i + k] - 1)
                if (k == 0) printf " %s |", count
            }
            print ""
        }
        BEGIN {
            n = split(forms, form)
            printf "| Program | Size: %s |", form[1]
            for (i = 2; i <= n; i++) printf " %s |", form[i]
            printf " Run: %s |", form[1]
            for (i = 2; i <= n; i++) printf " %s |", form[i]
            printf "\n|"
            for (i = 0; i <= 2 * n; i++) printf "---|"
            print ""
        }
        {
            for (i = 4; i <= NF; i++) logs[i] += log(ratio[i] = $i / $(2 + i % 2))
            row($1, sprintf("%.1f KiB", $2 / 1024), sprintf("%.1f M", $3 / 1e6), ratio)
        }
        END {
            for (i in logs) ratio[i] = exp(logs[i] / NR)
            row("**Geometric mean**", "", "", ratio)
        }' "$scratch/rows"
}

table host pool halves bytes
echo
table none pool bytes
