#!/bin/sh
# Boots a target's Linux kernel under qemu-system, and has init.c run a list of jobs on it.
# Usage: boot.sh SYSROOT SOURCE BUILD STRIP USER CONSOLE QEMU...
# USER is the number of the user who runs the jobs, and CONSOLE the kernel's name for the serial port.
set -eu
sysroot=$1 source=$2 build=$3 strip=$4 user=$5 console=$6
shift 6
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

root=$scratch/root
mkdir -p "$root/bin" "$root/dev" "$root/proc" "$root/tmp"
cp "$build/bin/keel-init" "$root/init"
cp "$build/tests/kernel/jobs" "$root/jobs"
cp "$sysroot/bin/busybox" "$root/bin/sh"
# The test programs know their files by absolute paths, so those stay the same.
cp -R --parents "$source/tests" "$build"/tests/wasm/*.wasm "$build"/bin/*-child "$root"
# A small board's memory holds only the programs that the jobs name, without their symbols.
cut -d "'" -f 2 "$root/jobs" | sort -u | xargs -d '\n' cp --parents -t "$root"
"$strip" "$root$build"/bin/*
(cd "$root" && find . | cpio --quiet -o -H newc -R "$user:$user") >"$scratch/initramfs"

timeout --foreground 540 "$@" -nic none -display none -monitor none -serial stdio -no-reboot \
    -kernel "$sysroot/kernel" -initrd "$scratch/initramfs" \
    -append "console=$console quiet panic=-1" </dev/null | tee "$scratch/console"

# QEMU exits with 0 whatever happened inside.
tr -d '\r' <"$scratch/console" | grep -qx 'init: [1-9][0-9]* passed, 0 failed'
