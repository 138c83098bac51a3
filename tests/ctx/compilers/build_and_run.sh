#!/bin/sh
# Builds a program and runs it, through an emulator unless that is empty.
# Usage: build_and_run.sh PROGRAM EMULATOR COMPILER [ARGUMENT...]
set -eu
program=$1
emulator=$2
shift 2
"$@" -o "$program"
exec $emulator "$program"
