#!/bin/sh
# gdb names generated frames, shows their lines and unwinds through them, and readelf finds nothing
# wrong with what it is given.
. "$(dirname "$0")/common.sh"

seq -f 'source line %g' 50 > chain.src
"$tool" -nx -batch -x "$here/session.gdb" --args "$subject" gdb > log 2>&1 || true
expect log \
    '^Breakpoint .*, outer \(\) at chain.src:8$' '^8	source line 8$' '^9	source line 9$' \
    '^#1 .* in assembled \(\) at chain.src:40$' \
    '^#2 .* in large \(\) at other file.src:30$' \
    '^#3 .* in wider \(\) at chain.src:20$' \
    '^#4 .* in outer \(\) at chain.src:10$' \
    '^#5 .* in main ' \
    '^[1-9][0-9][0-9]+ steps, 0 lost$' \
    'No symbol "outer"'

readelf --all --debug-dump --wide object.elf > dump 2> complaints
expect dump 'FUNC +GLOBAL .* wider$' 'DW_CFA_def_cfa_offset' 'other file.src'
! grep . complaints
