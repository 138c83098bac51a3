# Prints the Debian packages that the build machine needs to build and test a cross target.
# Usage: cmake -D TARGET=aarch64 -P cmake/Packages.cmake
cmake_minimum_required(VERSION 3.25)
include(${CMAKE_CURRENT_LIST_DIR}/toolchains/${TARGET}.cmake)

execute_process(COMMAND ${CMAKE_COMMAND} -E echo gcc-${KEEL_TRIPLET}
                        libc6-dev-${KEEL_DEBIAN_ARCH}-cross qemu-user cpio ${KEEL_BOARD_PACKAGE})
