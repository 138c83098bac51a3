#!/bin/sh
# A program links with the files of the Debian package, which names what they need.
# Usage: package.sh BUILD
. "$(dirname "$0")/common.sh"

cpack --config "$1/CPackConfig.cmake" -B "$scratch" -D CPACK_DEBIAN_COMPRESSION_TYPE=zstd >/dev/null
for needed in libc6 libffi8 libffi-dev; do
    dpkg-deb --field keel_*.deb Depends | grep -qw -- "$needed" || fail "it does not ask for $needed"
done
dpkg-deb --extract keel_*.deb unpacked
check_installed "$scratch/unpacked/usr"
