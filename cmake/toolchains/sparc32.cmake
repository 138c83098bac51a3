# 32-bit SPARC. Cross.cmake explains each setting.
set(CMAKE_SYSTEM_PROCESSOR sparc)
set(KEEL_TRIPLET sparc64-linux-gnu)
set(KEEL_DEBIAN_ARCH sparc)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-sparc32plus)
set(KEEL_FROM_SOURCE TRUE)

set(CMAKE_C_FLAGS_INIT -m32)
set(CMAKE_ASM_FLAGS_INIT -m32)
set(KEEL_CLANG_OPTIONS -mcpu=v9) # as GCC has it; V8 has no atomics
set(KEEL_LIBC_PACKAGES libc6-dev-sparc-sparc64-cross gcc-multilib-sparc64-linux-gnu)
set(KEEL_BOARD_PACKAGE qemu-system-sparc) # for tests/leon3

include(${CMAKE_CURRENT_LIST_DIR}/../Cross.cmake)
