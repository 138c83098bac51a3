#!/bin/sh
# What `port-wizard new` refuses: each with its exit code and its cause, and with nothing written.
. "$(dirname "$0")/common.sh"
make_small_tree keel
cd keel
ln -s nowhere targets/dangling
before=$(survey)

# Takes the exit code, a part of the message, and the arguments.
refuses() {
    code=$1 message=$2
    shift 2
    status=0
    "$wizard" "$@" </dev/null >../out 2>../err || status=$?
    [ $status = "$code" ] || fail "'$*' exits with $status"
    holds ../err "$message"
    [ ! -s ../out ] && [ "$(survey)" = "$before" ] || fail "'$*' wrote something"
}

refuses 2 'a command is missing'
refuses 2 "no command 'old'" old toy
refuses 2 "needs the port's name" new
refuses 2 'is a second' new toy other
for name in '' Toy 9lives ../up a/b 'a b' 'a;b' '$(id)' 'a"b' risc-v é a2345678901234567; do
    refuses 2 'is not a name' new "$name"
done
refuses 2 'is not a name' new toy --folder ../up
refuses 2 'has a port called i860' new i860
for name in core opt stack tail parts sysroot off; do
    refuses 2 "own use for the name '$name'" new $name
done
refuses 2 'only a shell knows ~' new toy --into '~/ports'
refuses 1 'targets/mips exists' new toy --folder mips
refuses 1 'targets/dangling exists' new dangling
refuses 1 'toolchains/s390x.cmake exists' new s390x
refuses 1 'Not a directory' new toy --into cmake/FindPorts.cmake

while IFS='|' read -r message options; do
    refuses 2 "$message" new toy $options
done <<'END'
no option '--colour'|--colour red
no option '-'|-
--word needs a value|--word
--word is given twice|--word 32 --word=64
'48' is not one of|--word 48
'middle' is not one of|--endian middle
'maybe' is not one of|--delay-slots maybe
an answer has 1 to|--flags=
less than the machine's word|--stack-alignment 4
'12' is not one of|--stack-alignment 12
8 of these registers or more|--registers 7
32 registers at most|--registers 33
32 registers at most|--registers r0-r999
r3 is listed twice|--registers r0-r9,r3
is not a range|--registers r0-x9
'R0' is not a register's name|--registers R0
own use for 'word'|--registers r0-r9,word
both an integer and a float|--registers f0-f15
no integer register x9|--sp x9
no float register f0|--float-registers none --float-results f0
a register must be the stack pointer|--sp none
the most is 1|--sp r1,r2
the most is 4|--pins r10-r14
r1 is the stack pointer, so it cannot be the link register|--sp r1 --link r1
r2 is the zero register, so it cannot be an argument|--zero r2 --arguments r0-r3
r4 is a scratch register, so it cannot be preserved|--scratch r4 --preserved r4-r8
r3 is an argument, so it cannot be preserved|--arguments r0-r3 --preserved r3-r8
r0 is a result, so it cannot be a pin|--results r0 --pins r0
r1 is an argument, so it cannot be the call target|--arguments r0,r1 --call-target r1
the 32nd float|--float-results f31
needs two, for an i64|--word 32 --results r0
--call-target is needed|--registers 8 --arguments r0-r4
leave 3 integer registers|--registers 8 --pins r2,r3
a command has only|--compiler gcc;id
a command has only|--emulator $(id)
a command has only|--emulator "qemu"
starts with its program|--emulator=-x
is not a name such as|--debian-arch a)b
END

# A write that fails half way is taken back: at a limit on size, and at the last of the files.
(ulimit -f 6 && refuses 1 'File too large' new toy)
touch .ci
before=$(survey)
refuses 1 'cannot write .ci/ports' new toy
(ulimit -f 6 && refuses 1 'File too large' new toy --into new/folders)

"$wizard" --version | grep -q '^port-wizard [0-9]'
"$wizard" --help | grep -q '^  check '
"$wizard" new toy --help | grep -q -- --delay-slots
[ "$(survey)" = "$before" ] || fail "--help wrote something"
