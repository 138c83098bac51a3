#!/bin/sh
# `keel probe` finds the port's map usable, and prints one that compiles and lies in a range that it
# found. The arguments are the C compiler, Keel's source folder, and the command that runs `keel`.
set -eu
compiler=$1
source=$2
shift 2
output=$("$@" probe)
echo "$output"
[ "$(echo "$output" | grep -c 'iB  usable$')" -eq 4 ]

map=$(echo "$output" | grep '^    \.')
printf '#include <keel/machine.h>\nconst keel_machine m = {\n%s\n};\n' "$map" |
    "$compiler" -Werror -fsyntax-only -I "$source/core/include" -x c -

found=$(echo "$map" | tr -d ',}' | while read -r _ _ _ _ start _ _ size; do
    echo "$output" | grep '^  0x' | while read -r low _ high _; do
        if [ $((low <= start && start + size <= high && (start | size) % 65536 == 0)) -eq 1 ]; then
            echo "$start"
        fi
    done
done)
[ "$(echo "$found" | sort -u | wc -l)" -eq 4 ]
