#!/bin/sh
# Checks that a program prints the same under keel-wasm as its native build does.
# Usage: check.sh STEM WORK run|snapshot TIER KEEL_WASM...
# STEM names STEM.wasm, STEM.native and STEM.input. KEEL_WASM may start with an emulator.
# KEEL_TARGET, if it is set, names a target to simulate.
set -eu
stem=$1 work=$2 way=$3 tier=$4
shift 4
target=${KEEL_TARGET:+--target=$KEEL_TARGET}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$stem.native" "$work" <"$stem.input" >"$scratch/native"
test -s "$scratch/native"
if [ "$way" = snapshot ]; then
    "$@" snapshot $target --tier "$tier" "$stem.wasm" -o "$scratch/image"
    "$@" run $target "$scratch/image" "$work" <"$stem.input" >"$scratch/keel"
else
    "$@" run $target --tier "$tier" "$stem.wasm" "$work" <"$stem.input" >"$scratch/keel"
fi
diff -u "$scratch/native" "$scratch/keel"
