#!/bin/sh
# Runs subject.c under a tool, which must be silent on sound code and still find a real fault.
# Usage: watch.sh asan|tsan|valgrind|gdb PROGRAM
set -eu
tool=$1
program=$2

fail() {
    echo "$tool: $1"
    echo "$output"
    exit 1
}

expect_silence() {
    output=$("$@" 2>&1) || fail "a sound program failed"
    [ "$output" = finished ] || fail "a sound program got a report"
}

# Takes a pattern, then the command.
expect_report() {
    pattern=$1
    shift
    output=$("$@" 2>&1) && fail "a fault went unreported"
    echo "$output" | tr '\n' ' ' | grep -qE "$pattern" || fail "the report lacks $pattern"
}

case $tool in
asan)
    for fake_stacks in 0 1; do
        export ASAN_OPTIONS=detect_stack_use_after_return=$fake_stacks
        expect_silence "$program" sound
        expect_report "stack-buffer-overflow.*fill_array.*'array'" "$program" stack-overrun
    done
    ;;
tsan)
    expect_silence "$program" sound
    expect_report "data race.*increment" "$program" race
    ;;
valgrind)
    expect_silence valgrind -q --error-exitcode=1 --leak-check=full "$program" sound
    expect_report "Invalid read.*increment.*keel_fiber_run" \
        valgrind -q --error-exitcode=1 "$program" heap-overrun
    ;;
gdb)
    output=$(gdb -nx -batch -ex 'break pause_here' -ex run -ex backtrace "$program" 2>&1)
    echo "$output" | grep -qE '\?\?|Backtrace stopped' && fail "the backtrace runs off the stack"
    echo "$output" | tail -n 3 | tr '\n' ' ' | grep -qE 'stop_deep_down.*keel_fiber_run.*start_thread' ||
        fail "the backtrace does not end at the fiber's base"
    ;;
esac
