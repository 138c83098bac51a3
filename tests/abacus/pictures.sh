#!/bin/sh
# pictures.sh VISION: the example reads each spelling of one small PGM, and refuses broken ones.
set -eu
vision=$1
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

run() {
  # shellcheck disable=SC2059
  printf "$1" >"$folder/in.pgm"
  "$vision" "$folder/in.pgm" "$folder/out.pgm" 2>&1
}

# Worked out apart from the example, with black all around.
printf 'P5\n3 2\n255\n\252\254\304\226\176\260' >"$folder/edges.pgm"
pixels='\0\21\42\63\104\125'
for picture in "P5 3 2 255\n$pixels" "P5\r\n# a\r\n3 2\r\n255\r\n$pixels" "P5\r# a\r3 2\r255\r$pixels" \
  "P5#a\n3#b\n2 255#c\n$pixels" 'P5 3 2 15\n\0\1\2\3\4\5' 'P2 3 2 15\r\n0 1 2\r\n3 4 5' \
  'P5 3 2 3840\n\0\0\1\0\2\0\3\0\4\0\5\0'; do
  run "$picture"
  cmp "$folder/edges.pgm" "$folder/out.pgm"
done

refuses() {
  if message=$(run "$1"); then exit 1; fi
  echo "$message" | grep "$2"
}

refuses '' 'not a PGM'
refuses 'P5 #' 'the width'
refuses 'P5 1 4097 255\n' 'the height'
refuses 'P5 1 1 0\n\0' 'the maximum'
refuses 'P5 2 1 255\n\1' 'cut short'
refuses 'P5 1 1 256\n\1' 'cut short'
refuses 'P2 2 1 255 1' 'a pixel is missing'
refuses 'P5 1 1 3\n\4' 'above the maximum'
