#!/bin/sh
# Runs clang-tidy on a file as the first build that compiles it does, or else as the first build would.
# Usage: tidy.sh FILE BUILD...
set -eu
file=$1
shift
chosen=$1
for build; do
    if grep -qF "/$file\"" "$build/compile_commands.json"; then
        chosen=$build
        break
    fi
done
compiler=$(sed -n 's/^set(CMAKE_C_COMPILER "\(.*\)")$/\1/p' "$chosen"/CMakeFiles/*/CMakeCCompiler.cmake)
exec clang-tidy -p "$chosen" --quiet --extra-arg=-fno-caret-diagnostics \
    --extra-arg=--target="$("$compiler" -dumpmachine)" "$file"
