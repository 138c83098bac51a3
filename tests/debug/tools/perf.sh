#!/bin/sh
# perf names the function that the samples fell in from the map, and its line too from the jitdump.
. "$(dirname "$0")/common.sh"

perf() {
    command "$tool" --buildid-dir "$work/cache" "$@"
}

record() {
    perf record --quiet --no-buildid --no-bpf-event --event cpu-clock:u --clockid monotonic "$@"
}

record --output trial.data true || { echo "this system does not let perf record"; exit 77; }

record --output map.data sh -c 'echo $$ > pid; exec "$0" map' "$subject"
perf report --input map.data --stdio --sort symbol > report
rm "/tmp/perf-$(cat pid).map"
expect report '^ +[0-9]{2,3}\.[0-9]+% +\[\.\] outer'

record --output dump.data "$subject" jitdump
perf inject --jit --input dump.data --output injected.data
perf report --input injected.data --stdio --sort symbol,srcline --symbols outer > report
expect report '^ +[0-9]{2,3}\.[0-9]+% +(\[\.\] outer +)?chain.src:8'
