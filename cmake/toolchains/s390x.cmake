# IBM Z, which has no port. Cross.cmake explains each setting.
set(CMAKE_SYSTEM_PROCESSOR s390x)
set(KEEL_TRIPLET s390x-linux-gnu)
set(KEEL_DEBIAN_ARCH s390x)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-s390x)

include(${CMAKE_CURRENT_LIST_DIR}/../Cross.cmake)
