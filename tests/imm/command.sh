#!/bin/sh
# What `keel imm` prints, and what it refuses. The arguments are the command that runs `keel`.
set -f
failed=0
targets=$("$@" targets | sed -n 's/^\([a-z][^ ]*\).*/\1/p')

# Each case is: the exit code | the arguments | the output, with ~ for a tab and / between lines.
# Those for a port that is not in the build are left out.
while IFS='|' read -r code arguments expected; do
    target=$(echo "$arguments" | sed -n 's/^--target[ =]\([^ ]*\).*/\1/p')
    printf '%s\n\n' "$targets" | grep -qxF -- "$target" || continue
    # shellcheck disable=SC2086
    output=$("$@" imm $arguments 2>&1 </dev/null)
    status=$?
    output=$(printf '%s' "$output" | grep -v '^Try ' | tr '\t\n' '~/')
    if [ "$status" != "$code" ] || [ "$output" != "$expected/" ]; then
        echo "imm $arguments: exit code $status, and $output"
        failed=1
    fi
done <<'CASES'
0|--target x86_64 0 010 -1|0~1~xor eax, eax/010~1~mov eax, 0xa/-1~1~mov rax, -0x1
0|--target x86_64 -9223372036854775808|-9223372036854775808~1~movabs rax, 0x8000000000000000
0|--target i386 -0x80000000|-0x80000000~1~mov eax, 0x80000000
0|--target i386 4294967295|4294967295~1~mov eax, 0xffffffff
0|--target arm 0x10000005 -1|0x10000005~1~mov r0, #0x10000005/-1~1~mvn r0, #0x0
0|--target arm 0x1234|0x1234~1~movw r0, #0x1234
0|--target arm --features none 0x1234|0x1234~2~mov r0, #0x234; orr r0, r0, #0x1000
0|--target=arm --features=no-movw 0x101|0x101~2~mov r0, #0x1; orr r0, r0, #0x100
0|--target aarch64 -0x10001|-0x10001~1~movn x0, #0x1, lsl #16
0|--target mips -2 0x12345|-2~1~addiu $v0, $zero, -2/0x12345~2~lui $v0, 0x1; ori $v0, $v0, 0x2345
0|--target mips64el 0xffffffffff|0xffffffffff~2~addiu $v0, $zero, -1; dsrl $v0, $v0, 24
0|--target sparc32 -4096 0x1234|-4096~1~or %g0, -4096, %g1/0x1234~2~sethi %hi(0x1000), %g1; or %g1, 564, %g1
0|--target sparc64 0xffffffffff|0xffffffffff~2~or %g0, -1, %g1; srlx %g1, 24, %g1
2|--target arm 0x100000000|keel: '0x100000000' does not fit in the 32 bits of arm
2|--target i386 -2147483649|keel: '-2147483649' does not fit in the 32 bits of i386
2|--target aarch64 0x10000000000000000|keel: '0x10000000000000000' does not fit in the 64 bits of aarch64
2|--target arm 12z|keel: '12z' is not a decimal or hexadecimal integer
2|--target arm 0x|keel: '0x' is not a decimal or hexadecimal integer
2|--target arm --features avx 1|keel: arm has no feature 'avx': use none, all, movw, idiv, vfpv3
2|--tier fast 1|keel: 'imm' has no option '--tier'
2|--target arm|keel: 'imm' needs VALUE...
CASES
exit "$failed"
