#!/bin/sh
# s390x, scaffolded outside the tree against an installed Keel, is of use at once. Takes the folder
# of an s390x build, its sysroot, and perhaps the programs of another machine, to send an image.
. "$(dirname "$0")/common.sh"
build=$1 sysroot=$2
emulate="timeout 300 qemu-s390x"
home=${3:-$build/bin}
at_home=${3:+env}

${at_home:-$emulate} "$home/keel-traveller" save home.img
${at_home:-$emulate} "$home/keel" image export home.img -o home.txt

install_keel "$build"
$emulate "$prefix/bin/port-wizard" new s390x --endian big --stack-alignment 8 \
    --registers 16 --sp r15 --link r14 --scratch r1,r0 --arguments r2-r5 --preserved r6-r13 \
    --float-registers 16 --float-scratch f1,f3 --float-arguments f0,f2,f4,f6 \
    --float-preserved f8-f15 </dev/null >/dev/null

cmake --log-level=WARNING -G Ninja -S "$here/user" -B user -DPORT_FOLDER="$scratch/s390x" \
    --toolchain "$scratch/s390x/toolchain.cmake" -DCMAKE_PREFIX_PATH="$prefix" \
    -DKEEL_SYSROOT="$sysroot" -DCMAKE_C_FLAGS='-Wall -Wextra -Werror' >/dev/null
cmake --build user -- --quiet
$emulate user/newcomer home.txt >said
holds said 'registered s390x' 'switched 3 times' 'imported and ran an image'

# The project's own script for CI passes, and the kit then asks for the first hook.
# This wizard is itself an s390x program, and would otherwise take the compiler to be native.
mkdir bin
cat >bin/port-wizard <<END
#!/bin/sh
exec $emulate "$prefix/bin/port-wizard" "\$@" -DKEEL_SYSROOT="$sysroot" -DCMAKE_C_FLAGS_RELEASE=-O0 \\
    -DCMAKE_TOOLCHAIN_FILE="$scratch/s390x/toolchain.cmake"
END
chmod +x bin/port-wizard
PATH=$scratch/bin:$PATH s390x/ci.sh "$prefix" >said || fail "$(cat said)"
! $emulate "$prefix/bin/port-wizard" check s390x >said 2>&1 || fail "the kit passes a scaffold"
holds said 'is not implemented'
