#!/bin/sh
# The libraries define no name that a program might have, and the shared one exports exactly what
# the headers declare. Each header compiles alone, as C and as C++.
# Usage: symbols.sh BUILD
. "$(dirname "$0")/common.sh"

install_keel "$1"
nm --dynamic --defined-only --just-symbols "$prefix"/lib*/libkeel.so | sort >exported
grep -qx keel_compiler_new exported || fail "nm shows no exports"
! grep -v '^keel_' exported || fail "libkeel.so exports those"
# Weak symbols yield to a program's own. Those are the compiler's, and the two that gdb fixes.
! nm --extern-only --defined-only --portability "$prefix"/lib*/libkeel*.a |
    grep -v '^keel_\|:$\|^\(DW\.ref\.\|__jit_debug_\)[a-z0-9_]* [VW] ' || fail "the archives define those"

cd "$prefix/include"
# keel/ctx.h and keel/fiber.h include these two at their ends.
headers=$(ls keel/*.h | grep -vx 'keel/host_switch.h\|keel/fiber_inline.h')
strictly="-fsyntax-only -Wall -Wextra -Werror -I."
cc -x c -std=c11 $strictly $headers
c++ -x c++ -std=c++11 $strictly $headers

printf '#include <%s>\n' $headers >"$scratch/all.c"
cc -E -P -I. "$scratch/all.c" | tr '\n' ' ' | grep -o 'visibility("default")[^;]*' |
    sed 's/__attribute__ *(([^()]*\(([^()]*)\)\?[^()]*))//g; s/^visibility("default")))//; s/ *[[(].*//' |
    grep -o 'keel_[a-z0-9_]*$' | sort -u >"$scratch/declared"
nm --extern-only --defined-only --just-symbols "$prefix"/lib*/libkeel_*.a | sort -u >"$scratch/apart"
cd "$scratch"
comm -23 declared apart | diff - exported || fail "< is only declared, and > is only exported"
