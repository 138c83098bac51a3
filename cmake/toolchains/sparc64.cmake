# 64-bit SPARC. Cross.cmake explains each setting.
set(CMAKE_SYSTEM_PROCESSOR sparc64)
set(KEEL_TRIPLET sparc64-linux-gnu)
set(KEEL_DEBIAN_ARCH sparc64)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-sparc64)
set(KEEL_FROM_SOURCE TRUE)

include(${CMAKE_CURRENT_LIST_DIR}/../Cross.cmake)
