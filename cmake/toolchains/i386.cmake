# 32-bit x86. Cross.cmake explains each setting.
set(CMAKE_SYSTEM_PROCESSOR i686)
set(KEEL_TRIPLET i686-linux-gnu)
set(KEEL_DEBIAN_ARCH i386)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-i386)

set(KEEL_KERNEL_PACKAGE linux-image-686-pae)
set(KEEL_BOARD_PACKAGE qemu-system-x86)
set(KEEL_BOARD qemu-system-i386 -M pc -cpu max -smp 2 -m 2048)
set(KEEL_CONSOLE ttyS0)

include(${CMAKE_CURRENT_LIST_DIR}/../Cross.cmake)
