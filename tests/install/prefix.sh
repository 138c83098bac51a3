#!/bin/sh
# A program links with what `cmake --install` puts outside the checkout.
# Usage: prefix.sh BUILD
. "$(dirname "$0")/common.sh"

install_keel "$1"
! grep -rlF -e "$(realpath "$root")" -e "$scratch" "$prefix"/lib*/cmake "$prefix"/lib*/pkgconfig ||
    fail "those files name the checkout or the prefix"
check_installed "$prefix"
