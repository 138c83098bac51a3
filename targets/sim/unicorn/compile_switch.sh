#!/bin/sh
# Prints a port's context switch as its cross compiler builds it, so that a simulator can run it on
# a machine that has no such compiler. The port keeps the result as switch_NAME.inc.
#
#   compile_switch.sh FOLDER TRIPLET [OPTION...]   FOLDER is the one with switch.h
#   compile_switch.sh --update FILE...             makes each again, as its first line says
#   compile_switch.sh --check FILE...              compares instead; 77 if it has no such compiler
set -eu
root=$(cd "$(dirname "$0")/../../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
routines="keel_ctx_make keel_ctx_switch keel_ctx_switch_lean keel_ctx_abort"

mkdir "$scratch/keel"
printf '#include "%s"\n' make.c ctx.c switch.c >"$scratch/all.c"
cat >"$scratch/link.ld" <<END
EXTERN($routines)
SECTIONS { . = BASE; .text : { *(.text*) *(.rodata*) } /DISCARD/ : { *(*) } }
END

compile() {
    folder=$(cd "$1" && pwd) triplet=$2
    shift 2
    command -v "$triplet-gcc" >/dev/null || { echo "there is no $triplet-gcc" >&2; exit 77; }
    cp "$folder/switch.h" "$scratch/keel/host_switch.h"
    (cd "$scratch" && "$triplet-gcc" -c -O2 -fno-pic -ffunction-sections -fno-stack-protector "$@" \
        -I. -I"$folder" -I"$root/ctx" -I"$root/ctx/include" -I"$root/core/include" \
        all.c "$folder/switch_stubs.S")
    for base in 0x10000 0; do
        "$triplet-ld" --defsym BASE=$base -T "$scratch/link.ld" --gc-sections -e keel_ctx_make \
            --no-relax "$scratch/all.o" "$scratch/switch_stubs.o" -o "$scratch/elf"
        "$triplet-objcopy" -O binary "$scratch/elf" "$scratch/at$base"
    done

    echo "/* compile_switch.sh: $triplet${*:+ $*} */"
    echo "/* By GCC $("$triplet-gcc" -dumpfullversion). */"
    printf '{'
    for routine in $routines; do
        printf '%d, ' "0x$("$triplet-nm" "$scratch/elf" | sed -n "s/ T $routine\$//p")"
    done
    # The two links differ where the code has the upper half of an address of its own.
    is_big=$(($(od -An -tu1 -j5 -N1 "$scratch/elf") - 1))
    printf '}, %d,\n' "$(cmp -l "$scratch/at0" "$scratch/at0x10000" | awk -v skew="$is_big" '
        $2 != 0 || $3 != 1 || NR > 1 { print "unrelocatable: ask for position-independent code"; exit }
        { print $1 - 1 - skew } END { if (!NR) print -1 }')"
    od -An -v -tx1 -w24 "$scratch/at0" | sed 's/ /\\x/g; s/.*/"&"/'
}

case ${1:?needs FOLDER TRIPLET, --update FILE or --check FILE} in
--update | --check) job=$1 && shift ;;
*) compile "$@"; exit ;;
esac
for file; do
    # shellcheck disable=SC2046
    compile "$(dirname "$file")" $(sed -n '1s|^/\* compile_switch.sh: \(.*\) \*/$|\1|p' "$file") \
        >"$scratch/new"
    [ "$job" = --check ] || cp "$scratch/new" "$file"
    [ "$(sed -n 2p "$file")" = "$(sed -n 2p "$scratch/new")" ] || exit 77
    diff "$file" "$scratch/new" || { echo "out of date: run $0 --update $file"; exit 1; }
done
