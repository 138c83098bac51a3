# The emitters are compiled once for each width; encode.h says how.
set(back_end abi.c aggregates.c atomic.c control.c float.c integer.c memory.c slots.c target.c
             unaligned.c word.c)
keel_port(sparc64 PROCESSOR sparc64 BACK_END ${back_end} DEFINITIONS SPARC_BITS=64)
keel_port(sparc32 PROCESSOR sparc BACK_END ${back_end} DEFINITIONS SPARC_BITS=32)

# A 32-bit program on a 64-bit kernel is told the kernel's processor.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "sparc64" AND CMAKE_SIZEOF_VOID_P EQUAL 4)
  set(CMAKE_SYSTEM_PROCESSOR sparc)
endif()
