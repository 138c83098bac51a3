# Moves to a scratch folder that has the tutorial's .tiny files, and puts its programs on the PATH.
# The arguments are the folder that they were built in, and any emulator that runs them.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
built=$(cd "$1" && pwd)
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$root"/examples/tutorial/*.tiny .

mkdir bin
for program in tiny-calc tiny-run tiny-threads tiny-image; do
    printf '#!/bin/sh\nexec %s "%s" "$@"\n' "$*" "$built/$program" >"bin/$program"
    chmod +x "bin/$program"
done
PATH=$scratch/bin:$PATH

# An emulator is slow to start, so it has only the default tier.
tiers='fast opt interp'
[ $# = 0 ] || tiers=fast

fail() {
    printf '%s\n' "$@" >&2
    exit 1
}
