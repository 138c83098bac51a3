# What Keel's toolchain files share. Such a file sets these, and then includes this one:
#
#   CMAKE_SYSTEM_PROCESSOR         what the port's target.cmake recognises its host by
#   KEEL_TRIPLET                   the prefix of the compiler
#   KEEL_DEBIAN_ARCH               Debian's name for the architecture
#   CMAKE_CROSSCOMPILING_EMULATOR  the qemu-user program
#
# where they apply:
#
#   KEEL_COMPILER                  the C compiler, if it is not the triplet's gcc
#   CMAKE_C_FLAGS_INIT             the options that choose its machine
#   KEEL_SYSROOT                   where the machine's libffi and xxHash are, if not in build/sysroot
#   KEEL_FROM_SOURCE               true if Debian releases no libraries for the architecture
#   KEEL_CLANG_OPTIONS             what Clang needs to build the tests of the context switch
#   KEEL_CLANG_LTO_OPTIONS         what more it needs to build them with LTO
#   KEEL_LIBC_PACKAGES             the C library, if its package is not named as the others are
#
# and, if Debian has a kernel that QEMU can boot:
#
#   KEEL_KERNEL_PACKAGE            the package that depends on the current kernel
#   KEEL_BOARD_PACKAGE             the package of the qemu-system program
#   KEEL_BOARD                     that program, with the options that describe the machine
#   KEEL_CONSOLE                   the kernel's name for the machine's serial port

set(CMAKE_SYSTEM_NAME Linux)
if(NOT KEEL_COMPILER)
  set(KEEL_COMPILER ${KEEL_TRIPLET}-gcc)
endif()
set(CMAKE_C_COMPILER ${KEEL_COMPILER})
# A static program needs no loader or libraries, under qemu-user or in an initramfs.
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)

# Sysroot.cmake fills this folder. It is outside the build's own, so that several builds share it.
if(NOT KEEL_SYSROOT)
  cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH keel_root)
  set(KEEL_SYSROOT ${keel_root}/build/sysroot/${KEEL_DEBIAN_ARCH})
endif()
# CMake's trial builds read this file too, and would set the variables below for another folder.
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES KEEL_SYSROOT)

file(GLOB keel_pc_folders ${KEEL_SYSROOT}/usr/lib/*/pkgconfig ${KEEL_SYSROOT}/usr/lib/pkgconfig)
set(ENV{PKG_CONFIG_LIBDIR} "${keel_pc_folders}:${KEEL_SYSROOT}/usr/share/pkgconfig")
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${KEEL_SYSROOT})
set(ENV{PKG_CONFIG_PATH} "")

# Debian keeps ffi.h in the architecture's own folder, which its .pc file does not name.
file(GLOB keel_ffi_header ${KEEL_SYSROOT}/usr/include/*/ffi.h ${KEEL_SYSROOT}/usr/include/ffi.h)
cmake_path(GET keel_ffi_header PARENT_PATH CMAKE_C_STANDARD_INCLUDE_DIRECTORIES)
# Nor does it name the folder of the library.
file(GLOB keel_ffi_library ${KEEL_SYSROOT}/usr/lib/*/libffi.a ${KEEL_SYSROOT}/usr/lib/libffi.a)
if(keel_ffi_library AND NOT CMAKE_SCRIPT_MODE_FILE)
  cmake_path(GET keel_ffi_library PARENT_PATH keel_ffi_folder)
  add_link_options(-L${keel_ffi_folder})
endif()

set(CMAKE_FIND_ROOT_PATH ${KEEL_SYSROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
