# The emitters are compiled once for each width; width.h says how.
set(back_end abi.c address.c aggregates.c atomic.c control.c float.c integer.c)
keel_port(x86_64 PROCESSOR "x86_64|AMD64"
  BACK_END x86_64.c ${back_end} DEFINITIONS X86_BITS=64 SHARED resolve.c tables.c)
keel_port(i386 PROCESSOR "i[36]86" HOST_FOLDER i386
  BACK_END i386.c ${back_end} DEFINITIONS X86_BITS=32 SHARED resolve.c tables.c)
