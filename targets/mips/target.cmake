# The emitters are compiled once for each variant; variant.h says how.
set(back_end abi.c aggregates.c atomic.c control.c float.c integer.c memory.c slots.c target.c word.c)
keel_port(mipsel PROCESSOR mipsel BACK_END ${back_end} DEFINITIONS MIPS_BITS=32 MIPS_IS_BIG=0)
keel_port(mips PROCESSOR mips BACK_END ${back_end} DEFINITIONS MIPS_BITS=32 MIPS_IS_BIG=1)
keel_port(mips64el PROCESSOR mips64el BACK_END ${back_end} DEFINITIONS MIPS_BITS=64 MIPS_IS_BIG=0)

# Unicorn turns one NaN into an infinity as it narrows it.
set(KEEL_mipsel_UNICORN_FAILS to_float.kir)
set(KEEL_mips_UNICORN_FAILS to_float.kir)
