keel_module(keel_codegen)
target_link_libraries(keel_codegen PUBLIC keel_core PRIVATE keel_ffi m)

# A sanitizer would put calls and checks inside the guarded accesses (ir/interp_guard.h), and
# without the optimiser each interpreted call would take stack for the locals of every handler.
set_source_files_properties(ir/interp.c PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;-O2")
# Packing a record's fields into a vector register costs more than the stores that it saves.
target_compile_options(keel_codegen PRIVATE -fno-tree-slp-vectorize -fno-semantic-interposition)
# Without this, GCC turns the tests that choose how to lower an instruction back into a table.
set_source_files_properties(lower/insns.c PROPERTIES COMPILE_OPTIONS -fno-jump-tables)
# An invocation's cells are on the stack, and many of them must not step over its guard.
set_source_files_properties(code/invoke.c PROPERTIES COMPILE_OPTIONS -fstack-clash-protection)

# The host's reader of frames, for debug/.
target_sources(keel_codegen PRIVATE ${KEEL_HOST_FRAMES})
set_property(SOURCE ${KEEL_HOST_FRAMES} PROPERTY INCLUDE_DIRECTORIES ${KEEL_HOST_INCLUDE})
# Backtraces and exceptions pass through these, and not every host's C has tables for that.
set_property(SOURCE abi/ffi_call.c ir/interp.c ir/interp_call.c APPEND PROPERTY
             COMPILE_OPTIONS -funwind-tables)
set_property(SOURCE code/invoke.c APPEND PROPERTY COMPILE_OPTIONS -fexceptions)
