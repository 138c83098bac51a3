#!/bin/sh
# FetchContent builds Keel for the host alone, with no tests and only the libraries that it needs.
# Usage: subproject.sh HOST_PORT OTHER_PORT...
. "$(dirname "$0")/common.sh"

mkdir repository
tar -C "$root" --exclude=./build --exclude=./.git -c . | tar -C repository -x
git -C repository init --quiet --initial-branch=main
git -C repository add .
git -C repository -c user.name=test -c user.email= commit --quiet --message=Keel

mkdir pc
cp "$(pkg-config --path libffi)" "$(pkg-config --path libxxhash)" pc
export PKG_CONFIG_LIBDIR="$scratch/pc" PKG_CONFIG_PATH=

build_user built CXX -DFROM="file://$scratch/repository" -DKEEL_PORTS=host
check_program built/with-keel archive
check_program built/with-static archive
check_program built/all-static static

ctest --test-dir built --show-only | grep -qx 'Total Tests: 0' || fail "it has Keel's tests"
[ -z "$(find built/_deps/keel-build -type f -executable)" ] || fail "it built Keel's programs"
cmake --install built --prefix "$scratch/installed" >/dev/null
[ ! -e installed ] || fail "it installs Keel's files"

nm --defined-only "$(find built -name libkeel.a)" >symbols
grep -qw "keel_target_$1" symbols || fail "it lacks the host's port"
shift
for port; do
    ! grep "keel_target_$port$\|keel_${port}_" symbols || fail "it has code of $port"
done

# The same objects serve, so this only links.
build_user built CXX -DBUILD_SHARED_LIBS=ON
check_program built/with-keel shared
build_user built C -DBUILD_SHARED_LIBS=OFF
check_program built/with-keel archive
