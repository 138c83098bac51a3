# What the scripts here share. Each works in a folder of its own, which goes when it ends.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
root=$here/../..
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# Takes a build of user/main.c, and how it must be linked: shared, archive, or static for the C
# library too.
check_program() {
    case $(readelf --dynamic "$1") in
    *libkeel.so*) linked=shared ;;
    *libc.so*) linked=archive ;;
    *) linked=static ;;
    esac
    [ "$linked" = "$2" ] || fail "$1 is linked as $linked, and not as $2"
    [ "$("$1" | tr '\n' ' ')" = "compiled: 42 loaded: 45 " ] || fail "$1 gives a wrong result"
}

# Takes a folder to build user/ in, its language, and options for CMake.
build_user() {
    folder=$1 language=$2
    shift 2
    cmake --log-level=WARNING -G Ninja -S "$here/user" -B "$folder" -DLANGUAGE="$language" "$@"
    cmake --build "$folder" -- --quiet
}

# Takes the prefix of an installed Keel, and links with it in every way.
check_installed() {
    for language in C CXX; do
        build_user "$language" "$language" -DCMAKE_PREFIX_PATH="$1"
        check_program "$language/with-keel" archive
        check_program "$language/with-static" archive
        check_program "$language/with-shared" shared
        check_program "$language/all-static" static
    done

    PKG_CONFIG_PATH=$(dirname "$(find "$1" -name keel.pc)")
    export PKG_CONFIG_PATH
    for compile in "cc -std=c11" "c++ -x c++ -std=c++11"; do
        $compile "$here/user/main.c" -o by-pkg-config $(pkg-config --cflags --libs keel) \
            -Wl,-rpath,"$(pkg-config --variable=libdir keel)"
        check_program ./by-pkg-config shared
        $compile "$here/user/main.c" -o by-pkg-config -static $(pkg-config --static --cflags --libs keel)
        check_program ./by-pkg-config static
    done

    "$1/bin/keel" test "$root/tests/conformance"/*/add.kir
}

# Takes a build's folder. The tree is moved, so nothing in it may know where it was put.
install_keel() {
    cmake --install "$1" --prefix "$scratch/first" >/dev/null
    prefix=$scratch/moved
    mv first "$prefix"
}
