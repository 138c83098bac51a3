#!/bin/sh
# Tests keel-wasm as a user runs it.
# Usage: commands.sh TEST MODULES KEEL_WASM...
# MODULES is the folder that modules/*.wat were built into. KEEL_WASM may start with an emulator.
# $KEEL_TIERS are those that can run here, and $KEEL_TARGETS the build's ports.
set -eu
name=$1 modules=$2
shift 2
keel_wasm=$(printf "'%s' " "$@")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$modules"/*.wasm .

fail() {
    echo "FAILED: keel-wasm $last: $*"
    tail -n 20 out err
    exit 1
}

# Takes the exit code to expect, then the arguments. The output goes to the files out and err.
exits() {
    expected=$1
    shift
    last=$*
    code=0
    eval "$keel_wasm" '"$@"' >out 2>err || code=$?
    [ "$code" -eq "$expected" ] || fail "exit code $code, expected $expected"
}

prints() {
    [ "$(cat out)" = "$1" ] || fail "expected the output: $1"
}

says() {
    grep -q -- "$1" err || fail "expected the error: $1"
}

# Runs a function once for each way that code is generated, with the options as its arguments.
each_way() {
    for tier in ${KEEL_TIERS:-interp fast opt}; do
        "$1" --tier $tier
        "$1" --tier $tier --bounds checks
    done
}

needs_port() {
    case " $KEEL_TARGETS " in *" $1 "*) ;; *) echo "this build has no $1 port" && exit 77 ;; esac
}

assemble() {
    echo "$2" | wat2wasm --no-check - -o "$1"
}

# ---- Usage ----

test_help_and_version() {
    for command in "" run spec snapshot compile; do
        exits 0 $command --help
        grep -q '^usage: keel-wasm run' out || fail "no usage"
        exits 0 $command --version
        grep -qx 'keel-wasm [0-9.]*' out || fail "no version"
    done
}

test_wrong_usage_exits_with_two() {
    exits 2; says usage
    exits 2 walk; says 'unknown command `walk`'
    exits 2 run; says 'needs a file'
    exits 2 run --fast echo.wasm; says 'unknown option `--fast`'
    exits 2 run --tier; says '--tier needs a value'
    exits 2 run --tier slow echo.wasm; says "no tier 'slow'"
    exits 2 run --words nibbles echo.wasm; says "word 'nibbles'"
    exits 2 run --target vax echo.wasm; says 'no target `vax`'
    exits 2 run --repeat 2 echo.wasm; says 'only `compile` takes --repeat'
    exits 2 compile --repeat 0 echo.wasm; says 'positive number'
    exits 2 compile echo.wasm cat.wasm; says 'takes one file'
    exits 2 snapshot echo.wasm; says 'needs -o'
}

test_missing_file_is_a_failure() {
    for command in run compile spec; do
        exits 1 $command absent; says 'absent.*No such file'
    done
    exits 1 snapshot echo.wasm -o absent/echo.img; says 'absent/echo.img'
}

# ---- WASI ----

arguments_reach_the_guest() {
    exits 4 run "$@" echo.wasm --tier 'two words' ''
    prints "$(printf 'echo.wasm\n--tier\ntwo words')"
}

test_arguments_reach_the_guest_and_its_exit_code_comes_back() {
    each_way arguments_reach_the_guest
}

test_standard_input_is_copied_whole() {
    seq 50000 >input
    exits 0 run cat.wasm <input
    cmp input out
    [ "$(cat err)" = done ] || fail "nothing on the standard error"
}

calls_answer() {
    exits 0 run "$@" calls.wasm </dev/null
}

test_clocks_random_and_refused_calls_answer() {
    each_way calls_answer
}

test_bad_imports_and_entries_are_named() {
    start='(func (export "_start"))'
    assemble m.wasm "(import \"env\" \"missing\" (func)) $start"
    exits 1 run m.wasm; says 'unknown import: function "missing" from "env"'
    assemble m.wasm "(import \"wasi_snapshot_preview1\" \"fd_write\" (func)) $start"
    exits 1 run m.wasm; says 'incompatible import type: fd_write'
    assemble m.wasm '(func (export "main"))'
    exits 1 run m.wasm; says 'no function `_start`'
    assemble m.wasm '(func (export "_start") (param i32))'
    exits 1 run m.wasm; says 'no parameters'
}

# ---- Traps and bad modules ----

# traps.wasm does the nth thing when it has n arguments.
expect_traps() {
    file=$1
    shift
    set -- "$@" "$file"
    while read -r message; do
        exits 1 run "$@" </dev/null
        says "$file: $message"
        set -- "$@" x
    done <<END
stop: trap: unreachable
overrun: trap: out of bounds memory access
divide: trap: integer divide by zero
recurse: trap: call stack exhausted
call_null: trap: uninitialized element
call_wrong: trap: indirect call type mismatch
trap: out of bounds memory access
END
    exits 0 run "$@"
}

traps_are_errors() {
    expect_traps traps.wasm "$@"
}

test_traps_name_their_cause_and_function() {
    each_way traps_are_errors
}

test_bad_module_names_the_offset_and_the_function() {
    assemble m.wasm '(func) (func (result i32) f64.const 1 i32.eqz)'
    exits 1 compile m.wasm
    says 'm.wasm: function 1: offset 0x28: type mismatch: expected i32, found f64'
    head -c 30 m.wasm >short.wasm
    exits 1 run short.wasm; says 'short.wasm: offset 0x19: length out of bounds'
    echo 'plain text' >text.wasm
    exits 1 run text.wasm; says 'offset 0x0: magic header not detected'
}

# ---- Snapshots ----

state_survives() {
    cp state.wasm gone.wasm
    exits 0 snapshot "$@" gone.wasm -o state.img
    prints start
    rm gone.wasm
    # A run leaves the image as it was.
    exits 0 run state.img; prints ok
    exits 0 run state.img; prints ok
}

test_snapshot_keeps_all_state_and_needs_no_module() {
    exits 0 run state.wasm; prints "$(printf 'start\nok')"
    each_way state_survives
}

snapshot_traps() {
    exits 0 snapshot "$@" traps.wasm -o traps.img
    expect_traps traps.img
}

test_snapshot_traps_as_its_module_does() {
    each_way snapshot_traps
}

test_snapshot_takes_new_arguments() {
    exits 0 snapshot echo.wasm -o echo.img
    exits 2 run echo.img new
    prints "$(printf 'echo.img\nnew')"
}

# These were made on x86-64, with the VM tag "keel-wasm 1".
test_snapshot_of_an_earlier_release_runs() {
    exits 0 snapshot state.wasm -o here.img
    for image in "$(dirname "$0")"/snapshots/*.img; do
        if grep -q x86_64 here.img; then
            exits 0 run "$image"; prints ok
        else
            exits 1 run "$image"; says 'it is for the target x86_64'
        fi
    done
}

test_snapshots_of_one_module_are_the_same() {
    exits 0 snapshot state.wasm -o first.img
    exits 0 snapshot state.wasm -o second.img
    cmp first.img second.img
}

test_snapshot_needs_no_memory_and_limits_its_tables() {
    assemble m.wasm '(func (export "_start"))'
    exits 0 snapshot m.wasm -o m.img
    exits 0 run m.img
    assemble m.wasm '(table 6000000 funcref) (table 6000000 funcref) (func (export "_start"))'
    exits 1 snapshot m.wasm -o m.img; says 'elements in all'
}

test_damaged_image_is_refused() {
    exits 0 snapshot state.wasm -o good.img
    size=$(wc -c <good.img)
    for place in 12 100 $((size / 2)) $((size - 1)); do
        head -c $place good.img >bad.img
        exits 1 run bad.img; says '^keel-wasm: bad.img: '
        tail -c +$((place + 1)) good.img | head -c 1 | tr '\0-\377' '\1-\377\0' >>bad.img
        tail -c +$((place + 2)) good.img >>bad.img
        exits 1 run bad.img; says '^keel-wasm: bad.img: '
    done
}

# ---- compile and spec ----

test_compile_prints_its_figures_and_dumps_the_code() {
    exits 0 compile --repeat 3 traps.wasm --dump code
    grep -qx "compile_ms=[0-9]*\.[0-9][0-9][0-9] code_bytes=$(wc -c <code)" out || fail "figures"
    grep -qx '[0-9a-f]* [0-9a-f]* recurse' code.map || fail "the map lacks a function"
}

test_failed_dump_leaves_the_old_files() {
    echo old | tee code >code.map
    (ulimit -f 0 && trap '' XFSZ && exits 1 compile traps.wasm --dump code)
    [ "$(cat code code.map)" = "$(printf 'old\nold')" ] || fail "a file has changed"
}

# The guest's name section gives one function a line break and an escape.
test_names_stay_plain_text() {
    assemble m.wasm '(func (export "_start") unreachable)'
    printf '\0\016\4name\1\7\1\0\4a\n\033b' >>m.wasm
    exits 0 compile m.wasm --dump code
    grep -qx '[0-9a-f]* [0-9a-f]* a??b' code.map || fail "the map lacks the name"
    exits 1 run m.wasm; says 'a??b: trap'
}

test_compile_serves_every_target() {
    for target in $KEEL_TARGETS; do
        exits 0 compile --target $target traps.wasm --dump $target
        grep -qx '[0-9a-f]* [0-9a-f]* recurse' $target.map || fail "the map lacks a function"
    done
    [ -z "$(cksum $KEEL_TARGETS | cut -d ' ' -f 1 | sort | uniq -d)" ] ||
        fail "two targets got the same code"
}

test_another_target_runs_in_a_simulator() {
    needs_port i860
    exits 4 run --target i860 echo.wasm one two three; prints "$(printf 'echo.wasm\none\ntwo\nthree')"
    exits 0 snapshot --target i860 state.wasm -o state.img
    exits 0 run --target i860 state.img; prints ok
    exits 1 run state.img; says 'it is for the target i860'
    exits 2 run --target i860 --tier interp echo.wasm; says 'runs on the host'
    exits 2 run --target i860 --perf-map echo.wasm; says 'simulator'
}

test_compile_shows_the_passes_of_opt() {
    needs_port i860
    exits 0 compile --target i860 --passes --check-allocation traps.wasm
    grep -q recurse out || fail "no pass shows the function"
}

test_each_word_form_gives_other_code() {
    needs_port arm
    assemble m.wasm '(func (result i32) i32.const 0x12345678)'
    for form in pool halves bytes; do
        exits 0 compile --target arm --words $form m.wasm --dump $form
    done
    ! cmp -s pool halves && ! cmp -s halves bytes && ! cmp -s bytes pool || fail "the same code"
}

# Takes a command that is wrong about the module below, and what the runner must say of it.
refutes() {
    cat >wrong.wast <<END
(module
  (func (export "one") (result i32) i32.const 1)
  (func (export "nan") (result f32) f32.const nan:0x200000)
  (func (export "quiet") (result f32) f32.const nan:0x600000)
  (func (export "null") (result externref) ref.null extern)
  (func (export "stop") unreachable))
(assert_return (invoke "one") (i32.const 1))
(assert_malformed (module quote "(") "text")
$1
END
    wast2json --no-check wrong.wast -o wrong.json
    exits 1 spec wrong.json
    prints '1 passed, 1 failed, 1 skipped'
    says "wrong.wast:9: .*$2"
}

test_spec_fails_every_wrong_expectation() {
    refutes '(assert_return (invoke "one") (i32.const 2))' 'expected i32 2, got i32 1'
    refutes '(assert_return (invoke "one") (i64.const 1))' 'expected i64 1, got i32 1'
    refutes '(assert_return (invoke "one"))' 'expected 0 results'
    refutes '(assert_return (invoke "nan") (f32.const nan:arithmetic))' 'nan:arithmetic'
    refutes '(assert_return (invoke "quiet") (f32.const nan:canonical))' 'nan:canonical'
    refutes '(assert_return (invoke "null") (ref.extern 0))' 'expected externref 0'
    refutes '(assert_return (invoke "stop"))' 'unreachable'
    refutes '(assert_trap (invoke "one") "unreachable")' 'but it succeeded'
    refutes '(assert_trap (invoke "stop") "integer overflow")' 'another error'
    refutes '(assert_exhaustion (invoke "stop") "call stack exhausted")' 'another error'
    refutes '(assert_invalid (module) "type mismatch")' 'but it succeeded'
    refutes '(assert_invalid (module binary "") "type mismatch")' 'unexpected end'
    refutes '(assert_malformed (module (func drop)) "unexpected end")' 'type mismatch'
    refutes '(assert_unlinkable (module (func drop)) "unknown import")' 'type mismatch'
    refutes '(assert_unlinkable (module (import "a" "b" (func))) "incompatible")' 'unknown import'
    refutes '(assert_trap (module (import "a" "b" (func))) "unreachable")' 'unknown import'
    refutes '(invoke "stop")' 'unreachable'
    refutes '(module (func drop))' 'type mismatch'
}

test_spec_fails_a_file_that_is_no_script() {
    echo '{"commands": [' >cut.json
    echo '[]' >list.json
    exits 1 spec cut.json list.json
    prints '0 passed, 2 failed, 0 skipped'
    says 'cut.json:2: '
    says 'list.json: there is no list of commands'
}

"test_$name"
