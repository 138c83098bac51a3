#!/bin/sh
# Prints what Keel adds to a stripped program that links its archive, and fails if switching contexts
# costs 20 KB.
# Usage: sizes.sh BUILD
. "$(dirname "$0")/common.sh"

install_keel "$1"

size_of() {
    cc -O2 -s "$1" -o program -I"$prefix/include" "$prefix"/lib*/libkeel.a -lffi -lm
    wc -c <program
}

echo 'int main(void) { return 0; }' >empty.c
empty=$(size_of empty.c)
for example in switch generator image assemble compile simulate; do
    growth=$(($(size_of "$root/examples/$example.c") - empty))
    printf '%-24s %4d KB\n' "examples/$example.c" $((growth / 1000))
    [ "$example" != switch ] || [ "$growth" -lt 20000 ] || fail "switching contexts costs too much"
done
printf '%-24s %4d KB\n' tests/install/user $((($(size_of "$here/user/main.c") - empty) / 1000))
strip -o stripped.so "$prefix"/lib*/libkeel.so
printf '%-24s %4d KB\n' libkeel.so $(($(wc -c <stripped.so) / 1000))
