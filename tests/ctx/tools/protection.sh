#!/bin/sh
# Checks the control-flow protection that a program claims once it links the switch.
# Usage: protection.sh OUTPUT CLAIM EMULATOR COMPILER [ARGUMENT...], which compile with all there is.
set -eu
output=$1
claim=$2
emulator=$3
shift 3
compiler=$1
"$@" -O2 -r -o "$output.o"
readelf --notes "$output.o" | tee "$output.notes"
grep -q "feature: $claim\$" "$output.notes"

case $claim in
IBT)
    # Nothing here enforces it, so look: a thread resumes after each jump, and at the start stub.
    objdump -d --no-show-raw-insn "$output.o" | awk '
        needed { pads++; if ($2 !~ /^endbr/) { print "no landing pad: " $0; bad = 1 } }
        { needed = /_start_thread>:/ || (/jmp +\*\(%[er]bx\)/ && suspended) }
        /mov +%[er]sp,%[er]di/ { suspended = 1 }
        /jmp +\*/ { suspended = 0 }
        END { exit bad || pads < 5 }'
    ;;
BTI*)
    # The linker warns that the C library's _exit has no claim. It is called directly.
    "$compiler" -static -nostartfiles -Wl,-z,force-bti "$output.o" -o "$output" 2>/dev/null
    $emulator "$output"
    ;;
esac
