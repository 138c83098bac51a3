# 32-bit big-endian MIPS. Cross.cmake explains each setting.
set(CMAKE_SYSTEM_PROCESSOR mips)
set(KEEL_TRIPLET mips-linux-gnu)
set(KEEL_DEBIAN_ARCH mips)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-mips)
set(KEEL_FROM_SOURCE TRUE)
# Otherwise Clang takes the stdatomic.h of this GCC, which it cannot compile.
set(KEEL_CLANG_OPTIONS -ffreestanding)

include(${CMAKE_CURRENT_LIST_DIR}/../Cross.cmake)
