#!/bin/sh
# `keel imm` serves each port of the build, and the program starts without the libraries that it loads
# on first use. The argument is the program.
set -eu
keel=$1
if readelf -d "$keel" | grep -i 'capstone\|unicorn'; then
    exit 1
fi

for target in $("$keel" targets | sed -n '/(unfinished)/d; s/^\([a-z][^ ]*\).*/\1/p'); do
    # Each line counts its instructions, and no two values share theirs.
    "$keel" imm --target "$target" 1 2 -3 0x1234 -0x4321 | awk -F '\t' -v target="$target" '
        $2 < 1 || split($3, each, "; ") != $2 || seen[$3]++ { print target ": " $0; bad = 1 }
        END { exit bad || NR != 5 }'
done
