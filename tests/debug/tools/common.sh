# What gdb.sh and perf.sh share. Each takes the tool and debug-subject, and works in a new folder.
set -eu
tool=$1
subject=$2
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export LC_ALL=C DEBUGINFOD_URLS=

# expect FILE PATTERN...: each extended pattern matches a line of the file.
expect() {
    file=$1
    shift
    for pattern; do
        grep -Eq -- "$pattern" "$file" || { cat "$file"; echo "no line matches: $pattern"; exit 1; }
    done
}
