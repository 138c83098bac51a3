# Every unwinding table refers to libgcc here, and the assembler refuses a weak personality.
add_compile_definitions(KEEL_HOST_LINKS_UNWINDER)
