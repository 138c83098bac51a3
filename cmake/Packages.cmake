# Prints the Debian packages that the build machine needs to build and test a cross target.
# Usage: cmake -D TARGET=aarch64 -P cmake/Packages.cmake
cmake_minimum_required(VERSION 3.25)
include(${CMAKE_CURRENT_LIST_DIR}/toolchains/${TARGET}.cmake)

if(NOT KEEL_LIBC_PACKAGES)
  set(KEEL_LIBC_PACKAGES libc6-dev-${KEEL_DEBIAN_ARCH}-cross)
endif()
set(packages gcc-${KEEL_TRIPLET} ${KEEL_LIBC_PACKAGES} qemu-user cpio ${KEEL_BOARD_PACKAGE})
if(KEEL_FROM_SOURCE)
  list(APPEND packages dpkg-dev make)
endif()
execute_process(COMMAND ${CMAKE_COMMAND} -E echo ${packages})
