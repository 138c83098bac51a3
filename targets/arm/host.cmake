# Every unwinding table refers to libgcc here, and the assembler refuses a weak personality.
add_compile_definitions(KEEL_HOST_LINKS_UNWINDER)
# libgcc asks for generated code's tables by this name.
set(KEEL_HOST_EXPORTS __gnu_Unwind_Find_exidx)
