# Builds for riscv64. Cross.cmake explains each setting.
set(CMAKE_SYSTEM_PROCESSOR riscv64)
set(KEEL_TRIPLET riscv64-linux-gnu)
set(KEEL_DEBIAN_ARCH riscv64)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-riscv64)
set(KEEL_FROM_SOURCE TRUE)
set(KEEL_CLANG_LTO_OPTIONS -Wl,-plugin-opt=-target-abi=lp64d) # which Clang 14 forgets

include(${CMAKE_CURRENT_LIST_DIR}/../Cross.cmake)
