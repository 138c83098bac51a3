# 32-bit little-endian MIPS. Cross.cmake explains each setting.
set(CMAKE_SYSTEM_PROCESSOR mipsel)
set(KEEL_TRIPLET mipsel-linux-gnu)
set(KEEL_DEBIAN_ARCH mipsel)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-mipsel)

set(KEEL_KERNEL_PACKAGE linux-image-4kc-malta)
set(KEEL_BOARD_PACKAGE qemu-system-mips)
set(KEEL_BOARD qemu-system-mipsel -M malta -vga none -m 2048)
set(KEEL_CONSOLE ttyS0)

include(${CMAKE_CURRENT_LIST_DIR}/../Cross.cmake)
