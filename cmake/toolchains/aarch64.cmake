# 64-bit ARM. Cross.cmake explains each setting.
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(KEEL_TRIPLET aarch64-linux-gnu)
set(KEEL_DEBIAN_ARCH arm64)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64)

set(KEEL_KERNEL_PACKAGE linux-image-cloud-arm64)
set(KEEL_BOARD_PACKAGE qemu-system-arm)
set(KEEL_BOARD qemu-system-aarch64 -M virt -cpu cortex-a57 -smp 2 -m 2048)
set(KEEL_CONSOLE ttyAMA0)

include(${CMAKE_CURRENT_LIST_DIR}/../Cross.cmake)
