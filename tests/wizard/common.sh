# What the scripts here share. Each takes the wizard first, and works in a folder of its own.
. "$(dirname "$0")/../install/common.sh"
wizard=$1
shift

# Takes a file, and the strings that it must hold.
holds() {
    file=$1
    shift
    for string; do
        grep -qF -- "$string" "$file" || fail "$file lacks '$string': $(cat "$file")"
    done
}

# Every file and folder below here, with a checksum of each file.
survey() {
    { find . && find . -type f -exec cksum {} +; } | sort
}

# As much of Keel's tree as the wizard looks at.
make_small_tree() {
    mkdir -p "$1/targets/mips" "$1/cmake/toolchains"
    touch "$1/cmake/FindPorts.cmake" "$1/cmake/toolchains/s390x.cmake"
}
