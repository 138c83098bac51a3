#!/bin/sh
# gdb hears of generated code. A third argument is the shared library, which is first stripped of
# all but the two symbols that gdb looks for.
. "$(dirname "$0")/common.sh"

if [ $# -gt 2 ]; then
    strip -K __jit_debug_descriptor -K __jit_debug_register_code -o "$(basename "$3")" "$3"
    export LD_LIBRARY_PATH="$work"
fi
"$tool" -nx -batch -ex 'set breakpoint pending on' -ex 'break outer' -ex run -ex 'info shared keel' \
    --args "$subject" gdb > log 2>&1 || true
expect log '^Breakpoint .*, outer \(\) at chain.src:8$' ${3:+"$work/libkeel"}
