#!/bin/sh
# Takes an image from one build's machine to another's and back, and tries `keel image` on the way.
# Usage: travel.sh HOME_BIN AWAY_BIN [EMULATOR]
set -eux
home=$1
away=$2
shift 2
fixtures=$(realpath "$(dirname "$0")/fixtures")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
machine=$("$@" "$away/keel-traveller" machine)

# Checks an image on the other machine, where it must give the first text again.
arrives() {
    image=$1
    shift
    [ "$("$@" "$away/keel-traveller" check "$image")" = "check $machine" ]
    "$@" "$away/keel" image export "$image" -o back.txt
    cmp home.txt back.txt
}

exits_with() {
    code=$1
    shift
    status=0
    "$@" || status=$?
    [ $status = "$code" ]
}

"$home/keel-traveller" save home.img
"$home/keel" image export home.img -o home.txt
"$@" "$away/keel" image import home.txt --tier interp -o interpreted.img
arrives interpreted.img "$@"
"$@" "$away/keel" image import home.txt -o away.img
arrives away.img "$@"
if "$home/keel" targets | grep -q "^$machine\\b"; then
    "$home/keel" image import home.txt --target "$machine" -o sent.img
    "$home/keel" image compact sent.img -o sent.img
    "$home/keel" image relocate sent.img --address 0x30000000 -o sent.img
    "$home/keel" image info sent.img | grep '^address  *0x30000000 '
    arrives sent.img "$@"
fi
"$home/keel" image import back.txt -o back.img
"$home/keel-traveller" check back.img

"$@" "$away/keel" image verify away.img | grep "sound image for $machine"
# No name breaks its line, or sends the terminal an escape.
"$home/keel" image import "$fixtures/sites.txt" -o odd.img
"$home/keel" image info odd.img >odd.txt
grep -Fx 'root       "\x0aend\x0a"' odd.txt
[ "$(tr -d '\000-\011\013-\037' <odd.txt)" = "$(cat odd.txt)" ]
sed 's/ret %w/rot %w/' "$fixtures/sites.txt" >bad.txt
"$home/keel" image import bad.txt -o wrong.img 2>&1 | grep -F 'object "lib??rary"'
head -c 3000 home.img >cut.img
exits_with 1 "$home/keel" image verify cut.img
exits_with 1 "$home/keel" image import home.img -o wrong.img
exits_with 2 "$home/keel" image export home.img
exits_with 2 "$home/keel" image relocate home.img --address here -o wrong.img
exits_with 2 "$home/keel" image mend home.img
[ ! -e wrong.img ]
