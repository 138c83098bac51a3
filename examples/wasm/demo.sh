#!/bin/bash
# A first look: a real C program is built to WebAssembly, run, saved as an image and run again.
# Usage: demo.sh BUILD_DIR
set -euo pipefail
build=$(realpath "${1:?usage: demo.sh BUILD_DIR}")
PATH=$build/bin:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

say() {
    printf '\n%s\n' "$1"
}

# Shows a command and runs it, then shows what it printed and how long it took.
run() {
    echo "  \$ $*"
    local start=${EPOCHREALTIME/[.,]/}
    "$@" >output
    local us=$((${EPOCHREALTIME/[.,]/} - start))
    sed 's/^/    /' output
    printf '    [%d.%d ms]\n' $((us / 1000)) $((us / 100 % 10))
}

same_as_native() {
    diff expected output
    echo "    The same as the native build printed."
}

echo "Building stb's image codecs (tests/programs/image.c) with gcc, and to WebAssembly with clang."
cmake --build "$build" --target keel-wasm program-image >log || { cat log >&2; exit 1; }
cp "$build"/programs/image.{native,wasm} .

say "1. The native build paints two pictures, resizes them, and takes them through PNG and JPEG."
run ./image.native 2
mv output expected

kib=$(($(wc -c <image.wasm) / 1024))
say "2. Keel compiles $kib KiB of WebAssembly to machine code, and runs it on a stack of its own."
run keel-wasm run image.wasm 2
same_as_native

say "3. Keel saves the compiled program, its machine code and its memory, as an image."
run keel-wasm snapshot image.wasm -o image.img

say "4. A new process maps the image and runs it, with nothing left to compile."
run keel-wasm run image.img 2
same_as_native
