#!/bin/sh
# In a copy of Keel's tree, a 32-bit big-endian scaffold with delay slots only adds files, and builds
# though its cross compiler does not exist. So does one that is kept outside.
. "$(dirname "$0")/common.sh"
mkdir keel
(cd "$root" && cp -R CMakeLists.txt .clang-format cmake codegen core ctx loader targets tools "$scratch/keel")
cd keel
survey >../before
(cd targets && "$wizard" new toy32 --folder toy --word 32 --endian big --delay-slots </dev/null >/dev/null)
survey >../after
[ -z "$(comm -23 ../before ../after)" ] || fail "it changed $(comm -23 ../before ../after)"
[ "$(comm -13 ../before ../after | grep '^[.]' | grep -v ^./targets/toy | tr '\n' ' ')" = \
    "./.ci ./.ci/ports ./.ci/ports/toy32 ./cmake/toolchains/toy32.cmake " ] || fail "it wrote elsewhere"
holds .ci/ports/toy32 first-switch
cmake -D TARGET=toy32 -P cmake/Packages.cmake >../packages
holds ../packages gcc-toy32-linux-gnu

# `check` finds the tree from the port's folder too. A CMake that only reports takes no time.
mkdir ../bin
printf '#!/bin/sh\necho "cmake $*"\nexit 1\n' >../bin/cmake
chmod +x ../bin/cmake
! (cd targets/toy && PATH=$scratch/bin:$PATH "$wizard" check toy32 --build=here) 2>../error || fail "check passes"
holds ../error "-S $(pwd -P) -B here" toolchains/toy32.cmake

"$wizard" new away --into "$scratch" </dev/null >/dev/null
cmake --log-level=WARNING -G Ninja -B build -DCMAKE_C_FLAGS_RELEASE=-O0 -DKEEL_WERROR=ON \
    -DKEEL_EXAMPLES=OFF -DKEEL_TESTS=OFF -DKEEL_UNICORN=OFF -DKEEL_PORTS='toy32;away' \
    -DKEEL_PORT_FOLDERS="$scratch/away" >/dev/null
cmake --build build --target keel -- --quiet

build/bin/keel targets >../targets
holds ../targets 'toy32 (unfinished)' 'toy32, 32-bit, big-endian' 'away (unfinished)'
program=$root/tests/conformance/02-arithmetic/add.kir
! build/bin/keel asm --target toy32 "$program" 2>../error || fail "a scaffold makes code"
grep -q 'toy32: the .* is not implemented' ../error || fail "$(cat ../error)"
build/bin/keel test "$program" >/dev/null
