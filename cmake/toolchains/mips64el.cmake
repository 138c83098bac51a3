# 64-bit little-endian MIPS. Cross.cmake explains each setting.
set(CMAKE_SYSTEM_PROCESSOR mips64el)
set(KEEL_TRIPLET mips64el-linux-gnuabi64)
set(KEEL_DEBIAN_ARCH mips64el)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-mips64el)
# Clang's LTO makes absolute code, whose calls the linker can bridge only at low addresses.
set(KEEL_CLANG_OPTIONS -Wl,-Ttext-segment=0x10000000)

set(KEEL_KERNEL_PACKAGE linux-image-5kc-malta)
set(KEEL_BOARD_PACKAGE qemu-system-mips)
set(KEEL_BOARD qemu-system-mips64el -M malta -vga none -cpu MIPS64R2-generic -m 2048)
set(KEEL_CONSOLE ttyS0)

include(${CMAKE_CURRENT_LIST_DIR}/../Cross.cmake)
