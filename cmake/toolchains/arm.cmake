# 32-bit ARM with hardware floating point. Cross.cmake explains each setting.
set(CMAKE_SYSTEM_PROCESSOR arm)
set(KEEL_TRIPLET arm-linux-gnueabihf)
set(KEEL_DEBIAN_ARCH armhf)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-arm)

set(KEEL_KERNEL_PACKAGE linux-image-armmp)
set(KEEL_BOARD_PACKAGE qemu-system-arm)
# This kernel has only 32-bit physical addresses.
set(KEEL_BOARD qemu-system-arm -M virt,highmem=off -cpu cortex-a15 -smp 2 -m 2048)
set(KEEL_CONSOLE ttyAMA0)

include(${CMAKE_CURRENT_LIST_DIR}/../Cross.cmake)
