#!/bin/sh
# Compiles Csmith's random C programs to WebAssembly, and checks that every tier prints the same.
# Usage: csmith.sh KEEL_WASM FIRST_SEED COUNT
# A program that the fast tier does not finish in a second is skipped, as many never end.
set -eu
[ $# -eq 3 ] || { sed -n 's/^# Usage/usage/p' "$0" >&2; exit 2; }
keel_wasm=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" # Csmith leaves a file where it runs

# Prints the program's output and its exit status.
outcome() {
    limit=$1
    shift
    timeout "$limit" "$keel_wasm" run "$@" program.wasm 2>&1 || echo "status $?"
}

passed=0 failed=0 skipped=0
for seed in $(seq "$2" $(($2 + $3 - 1))); do
    csmith --seed "$seed" --no-argc >program.c
    clang --target=wasm32-wasi -O$((seed % 3)) -w -fno-finite-loops -I/usr/include/csmith \
        program.c -o program.wasm
    outcome 1 --tier fast >expected
    if grep -q '^status 124' expected; then
        skipped=$((skipped + 1))
        continue
    fi
    verdict=passed
    grep -q '^checksum' expected || verdict="failed under fast"
    for options in "--tier interp" "--tier opt --check-allocation" \
        "--tier opt --check-allocation --features none --bounds checks"; do
        # shellcheck disable=SC2086
        outcome 120 $options | cmp -s - expected || verdict="failed under $options"
    done
    if [ "$verdict" = passed ]; then
        passed=$((passed + 1))
    else
        failed=$((failed + 1))
        echo "seed $seed $verdict"
    fi
done
echo "$passed passed, $failed failed, $skipped skipped"
[ "$failed" -eq 0 ] && [ "$passed" -gt 0 ]
