#!/bin/sh
# Scaffolds of unlike machines follow their answers, are tidy, build against an installed Keel
# without a warning, and register. Takes a build's folder, and the compiler's warnings.
. "$(dirname "$0")/common.sh"
install_keel "$1"
shift
warnings="$* -Werror"

new() {
    "$prefix/bin/port-wizard" new "$@" </dev/null >/dev/null
}

# Each hook's example is a definition in a file of the port that is given.
check_pointers() {
    grep -rhoE 'Example: .*[^./* ]' "$1" | cut -d ' ' -f 2- >pointers
    [ "$(grep -c "targets/$2/" pointers)" -ge 25 ] || fail "$1 does not point to $2"
    while read -r symbol _ file; do
        [ -f "$root/${file:-$symbol}" ] || fail "$1 points to ${file:-$symbol}"
        [ -z "$file" ] || grep '^[a-zA-Z]' "$root/$file" | grep -qF "$symbol(" ||
            fail "$file lacks $symbol"
    done <pointers
}

# Takes the folder, and the port that is closest.
check_text() {
    check_pointers "$1" "$2"
    ! grep -r @ "$1" || fail "$1 has a piece of a template"
    find "$1" -name '*.[ch]' -o -name '*.off' | xargs clang-format --dry-run --Werror
}

# Takes the folder and the name. One translation unit is quicker than a dozen.
check_build() {
    for file in "$1"/*.c; do
        case $file in
        */host.c | */switch*.c) cc $warnings -fsyntax-only -I"$prefix/include" "$file" ;;
        */frames.c) cc $warnings -fsyntax-only -I"$prefix/include" -I"$1/include" "$file" ;;
        *) echo "#include \"$file\"" ;;
        esac
    done >all.c
    cc $warnings -I"$1/include" -DKEEL_PORT_STATE=KEEL_PORT_UNFINISHED -DREGISTER="keel_$2_register" \
        all.c "$here/user/describe.c" -o describe \
        $(PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name keel.pc)") pkg-config --cflags --libs keel)
    LD_LIBRARY_PATH=$(dirname "$(find "$prefix" -name libkeel.so)") ./describe >described
}

new plain
check_text plain aarch64
check_build plain plain
holds described 'plain word 8 little stack 16 sp 31 classes 2 slots 0 aligned 0' 'is not implemented'

new a_very_long_name --folder slots --word 32 --endian big --delay-slots --strict-alignment \
    --registers 'g0-g7,o0-o5,sp,lr,local0-local7' --zero g0 --arguments o5-o0 --pins local7,local5 \
    --stack-alignment 4 --compiler '/opt/x/m-elf-gcc-12 -EB -march=v2' --emulator 'qemu-m -cpu v2'
check_text slots sparc
check_build slots a_very_long_name
holds described 'word 4 big stack 4 sp 14 classes 2 slots 1 aligned 1' 'args 13 12 11 10 9 8 pins 23 21'
holds slots/toolchain.cmake 'KEEL_TRIPLET m-elf)' 'KEEL_COMPILER "/opt/x/m-elf-gcc-12"' \
    'FLAGS_INIT "-EB -march=v2"' 'EMULATOR qemu-m -cpu v2)'

new tiny --word 32 --registers 8 --link none --arguments none --float-registers none
check_text tiny x86
check_build tiny tiny
holds described 'classes 1' 'args pins'

new flagless --flags no --registers zero,ra,sp,gp,tp,t0-t2,s0,s1,a0-a7,s2-s11,t3-t6 \
    --arguments a0-a7 --preserved s0-s11 --float-preserved f8,f9,f18-f27
check_text flagless riscv
check_build flagless flagless
holds described 'sp 2 ' 'args 10 11 12 13 14 15 16 17 pins 24 25 26 27 preserved ffc03000ffc0300'

new slotted --flags no --delay-slots
check_text slotted mips

new narrow --word 32
check_text narrow arm
