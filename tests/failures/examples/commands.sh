#!/bin/sh
# Runs keel-scheme or keel-wasm with each allocation and system call failing in turn, and with
# executable memory refused. Usage: commands.sh scheme|wasm PROGRAM
# One call in $KEEL_STRIDE fails. Compiling Scheme makes thousands, so there it is five times fewer.
set -eu
language=$1 program=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir marks saved
: >input

fail() {
    echo "FAILED: $what: $*"
    tail -n 20 out err
    exit 1
}

run() {
    code=0
    "$program" "$@" <input >out 2>err || code=$?
}

# These take no process, as they run thousands of times.
ends_with() {
    final=
    while IFS= read -r line; do final=$line; done <out
    [ "$final" = "$1" ]
}

names_a_cause() {
    while IFS= read -r line; do
        case $line in
        *emory* | *"o space"* | *"open files"* | *"output error"* | *unavailable*) return ;;
        *denied* | *"not permitted"*) return ;;
        esac
    done <err
    fail "exit code $code, and no cause"
}

# Takes the stride, a function that checks each run, and the arguments. A call fails alone, and then
# with all that follow it.
fail_each() {
    stride=$(($1 * ${KEEL_STRIDE:-1})) check=$2
    shift 2
    for onward in 0 1000000; do
        n=1
        while :; do
            what="$*, failing call $n and $onward more"
            mark=marks/$((runs += 1))
            FAIL_FIRST=$n FAIL_LAST=$((n + onward)) FAIL_MARK=$mark run "$@"
            [ $code -le 1 ] || fail "exit code $code"
            [ $code -eq 0 ] || names_a_cause
            $check
            [ -d $mark ] || break
            n=$((n + (onward ? 7 * stride : stride)))
        done
        [ $code -eq 0 ] && [ $n -gt 10 ] || fail "the last run should be long and sound"
    done
}
runs=0

says_ok() {
    [ $code -eq 1 ] || ends_with ok || fail "a wrong result"
}

# The file is the old one or the new one, which is the same each time, and nothing is left by it.
is_whole() {
    IFS= read -r line <saved/file || true
    if [ "$line" != old ]; then
        cmp -s saved/file whole || fail "the file is damaged"
        echo old >saved/file
    elif [ $code -eq 0 ]; then
        fail "nothing was saved"
    fi
    [ "$(echo saved/* saved/.[!.]*)" = 'saved/file saved/.[!.]*' ] || fail "a file is left over"
}

fail_each_in_saving() {
    what=$*
    run "$@"
    mv saved/file whole
    echo old >saved/file
    fail_each 1 is_whole "$@"
}

without_code() {
    expected=$1
    shift
    what="$*, with no executable memory"
    FAIL_CODE=1 run "$@"
    [ $code -eq "$expected" ] || fail "exit code $code"
    [ $code -eq 0 ] || grep -q 'executable\|forbids running' err || fail "it does not say why"
    says_ok
}

# Each form comes twice, so one failure at the prompt must make no difference in the end.
carries_on() {
    [ $onward -gt 0 ] || says_ok
}

test_scheme() {
    small='--heap-limit 8 --stack-limit 8'
    sed p >input <<'END'
(define (pick x) (car (reverse x)))
(define car cadr)
(thread-join (spawn (lambda () (pick '(ok no)))))
END
    fail_each 5 carries_on $small
    without_code 0 $small
    without_code 1 $small --tier fast

    echo "(define (main) (display 'ok) (newline)) (save-image \"first.img\")" >first.scm
    echo '(main)' >main.scm
    echo '(save-image "saved/file")' >save.scm
    run first.scm
    fail_each 1 says_ok $small --image first.img main.scm
    fail_each_in_saving $small --image first.img save.scm
    without_code 1 $small --image first.img main.scm
}

spec_passes() {
    [ $code -eq 1 ] || ends_with '1 passed, 0 failed, 0 skipped' || fail "a wrong count"
}

test_wasm() {
    cat >ok.wat <<'END'
(import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
(memory 1) (table 1 funcref) (elem (i32.const 0) $write)
(data (i32.const 0) "\08\00\00\00\03\00\00\00ok\n")
(func (export "_start") (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 0))))
END
    wat2wasm ok.wat -o ok.wasm
    fail_each 1 says_ok run ok.wasm
    fail_each 1 says_ok run --tier interp ok.wasm
    fail_each 1 true compile --tier fast --dump code ok.wasm
    fail_each_in_saving snapshot --tier fast ok.wasm -o saved/file
    fail_each 1 says_ok run whole
    echo '(module (func (export "f"))) (assert_return (invoke "f"))' >one.wast
    wast2json one.wast -o one.json
    fail_each 1 spec_passes spec --tier fast one.json

    without_code 0 run ok.wasm
    without_code 1 run --tier opt ok.wasm
    without_code 1 run whole
    without_code 1 snapshot ok.wasm -o refused.img
}

"test_$language"
echo "$runs runs"
