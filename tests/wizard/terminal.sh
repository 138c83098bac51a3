#!/bin/sh
# At a terminal, the wizard asks what the options leave open, and asks again after a bad answer.
. "$(dirname "$0")/common.sh"
export wizard

# Takes the wizard's arguments as one string, and types what it reads.
converse() {
    SHELL=/bin/sh timeout 60 script --quiet --return --command "\"\$wizard\" new $1" /dev/null >said
}

# The place, folder, word (twice), order, stack, alignment, slots, flags, registers, floats and link.
{
    printf '%s\n' asked '' 48 ' 32 ' big '' yes yes no 16 none r14 r13
    yes '' | head -n 11
} | converse 'toy --sp r14'
holds said "'48' is not one of 32|64" 'r14 is the stack pointer, so it cannot be the link register' \
    '[qemu-toy]' 'wrote asked/toy/slots.c'
! grep -e --sp -e --float-scratch said || fail "it asks what it knows"

"$wizard" new toy --into told --word 32 --endian big --strict-alignment --delay-slots=yes \
    --flags no --registers 16 --float-registers none --sp r14 --link r13 </dev/null >/dev/null
diff -r asked told

! printf 'ended\n\n64\n\004' | converse toy || fail "it goes on when the input ends"
holds said 'the input ended'
[ ! -e ended ] || fail "it wrote half a port"

converse 'toy --defaults' </dev/null
holds toy/machine.h 'WORD = 8' KEEL_LITTLE_ENDIAN
