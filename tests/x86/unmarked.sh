#!/bin/sh
# unmarked.sh COMPILER OPTION...: the options take the claims of IBT and SHSTK off an object.
set -eu
object=$(mktemp)
trap 'rm -f "$object"' EXIT
compiler=$1
shift

is_marked() {
    echo 'extern int x; int x;' | "$compiler" -fcf-protection=full "$@" -x c -c - -o "$object" || exit
    readelf --notes "$object" | grep -q 'IBT\|SHSTK'
}
is_marked
! is_marked "$@"
