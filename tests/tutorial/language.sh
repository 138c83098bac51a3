#!/bin/sh
# Checks what Tiny computes, what it refuses, and its limits.
. "$(dirname "$0")/common.sh"

# gives EXPECTED COMMAND...: the output, with its lines joined by blanks, matches the pattern.
gives() {
    expected=$1
    shift
    "$@" >output 2>&1 || echo "[$?]" >>output
    actual=$(paste -s -d ' ' output)
    # shellcheck disable=SC2254
    case $actual in
    $expected) ;;
    *) fail "${TINY_TIER:-fast}: $*" "$(head -c 300 t)" "expected: $expected" "got: $actual" ;;
    esac
}

# Each takes a program, in which \n and its like are escapes, and what running it must say.
prints() {
    printf '%b' "$1" >t
    gives "$2" tiny-threads t
}
stops() {
    prints "$1" "tiny-threads: $2 ?1?"
}
refused() {
    stops "$1" "t: line $2"
}

repeat() {
    awk -v count="$1" -v text="$2" 'BEGIN { for (i = 0; i < count; i++) printf text, i }'
}

least='(-9223372036854775807 - 1)'
for tier in $tiers; do
    export TINY_TIER="$tier"
    prints 'fn main() { print 10 - 3 - 2; print 1 + 2 * 3 == 7; print -7 / 2; print -7 % 2; }' '5 1 -3 -1'
    prints 'fn c(a, b) { print (a < b) + 2 * (a <= b) + 4 * (a > b) + 8 * (a >= b) + 16 * (a != b); }
            fn main() { c(-1, 1); c(1, 1); c(1, -1); }' '19 10 28'
    prints "fn main() { print $least - 1; if 4294967296 { print 1; } else { print 2; } }" \
        '9223372036854775807 1'
    prints 'fn main() { var a = 1; if 0 { } else { var a = a + 1; print a; } print a; }' '2 1'
    prints 'var g; var h; fn f() { g = g + 1; } fn main() { h = 5; print g + f() + g; print h; }' '1 5'
    prints 'var go; fn set(n) { go = n; } fn main() { spawn set(7); while go == 0 { yield; } print go; }' 7
    prints "fn f($(repeat 15 'a%d, ')z) { return a0 + a14 * z; } fn main() { print f($(repeat 15 '%d, ')2); }" 28
    prints "fn main() { print $(repeat 198 '1 + (')1$(repeat 198 ')'); }" 199
    stops "fn main() {\n\nprint $least / -1; }" 'line 3: main: trap: overflow'
    stops 'fn f(n) { yield; print 1 % n; } fn main() { spawn f(0); spawn f(1); }' \
        'line 1: f: trap: divide_by_zero'
    stops "fn f(n) { $(repeat 990 'var a%d = n; ') f(n); $(repeat 990 'print a%d; ') }
           fn main() { spawn f(1); }" 'f: trap: stack_overflow'
    stops 'fn f(n) { } fn main() { while 1 { spawn f(0); } }' 'more than 1000 threads'

    gives '11 21 12 22' tiny-image turns.tiny "$tier.img"
    gives '11 21 12 22' tiny-image "$tier.img"
    printf 'var n; fn main() {\nprint 1 / (1 - n); n = 1; }' >t
    gives 1 tiny-image t t.img
    cp t.img before.img
    gives 'tiny-image: line 2: main: trap: divide_by_zero ?1?' tiny-image t.img t.img
    cmp t.img before.img
done
gives "tiny-run: *slow*interp* ?1?" env TINY_TIER=slow tiny-run t
unset TINY_TIER

refused '' "1: there is no function 'main'"
refused 'fn main(a) { }' "1: 'main' cannot have parameters"
refused 'print 1;' "1: expected 'fn' or 'var' before 'print'"
refused 'var a;\nfn a() { }' "2: 'a' is declared twice"
refused 'var while;' "1: expected a name before 'while'"
refused 'fn main() {\nif 1 { var a = 1; }\nprint a; }' "3: there is no variable 'a'"
refused 'fn main() { main = 1; }' "1: there is no variable 'main'"
refused 'var a; fn main() { a(); }' "1: there is no function 'a'"
refused 'fn main() { main(1); }' "1: expected 0 argument(s) for 'main', and ')'"
refused 'fn f(a, b) { f(1); }' "1: expected 2 argument(s) for 'f', and ')'"
refused 'fn main() { spawn main(1); }' '1: only a function of one parameter can be spawned'
refused 'fn main() { print 9223372036854775808; }' "1: '9223372036854775808' is not a 64-bit number"
refused 'fn main() { print 12ab; }' "1: '12ab' is not a 64-bit number"
refused 'fn main() { }\n\0000' '2: unexpected byte 0x00'
refused "var $(repeat 64 a);" '1: a word has more than 63 characters'
refused "fn f($(repeat 16 'a%d, ')z) { }" '1: more than 16 parameters'
refused "$(repeat 1001 'var a%d;\n')" '1001: more than 1000 names are in scope'
for opening in '(' - 'f('; do
    refused "fn f(a) { print $(repeat 20000 "$opening")" '1: nested more than 200 deep'
done
refused "fn main() { $(repeat 20000 'if 1 {')" '1: nested more than 200 deep'

for mark in '' '\0357\0273\0277'; do
    for end in '\n' '\r\n' '\r'; do
        for last in '' "$end"; do
            start="$mark# caf\0303\0251${end}fn main() {$end\tprint\t7;"
            prints "$start$end} # done$last" 7
            refused "$start$last" "3: expected '}' at the end"
        done
    done
done

head -c 1000 fast.img >cut.img
gives 'tiny-image: cut.img: *truncated* ?1?' tiny-image cut.img
gives 'tiny-run: *missing.tiny*No such file* ?1?' tiny-run missing.tiny
gives '2 tiny-image: *missing/p.img* ?1?' tiny-image primes.tiny missing/p.img
gives 'tiny-run: cannot write the output ?1?' sh -c 'tiny-run primes.tiny >/dev/full'
