keel_module(keel_loader)
target_link_libraries(keel_loader PUBLIC keel_core)

# Only its header is needed: bulk_loops.h compiles the checksum in.
pkg_check_modules(XXHASH REQUIRED libxxhash)
target_include_directories(keel_loader SYSTEM PRIVATE ${XXHASH_INCLUDE_DIRS})

# A host that may have wider vectors than the compiler assumes gives the flags for them, and a
# header wide_vectors.h that asks the processor.
if(KEEL_WIDE_FLAGS)
  set_source_files_properties(bulk_wide.c PROPERTIES COMPILE_OPTIONS "${KEEL_WIDE_FLAGS}")
  set_source_files_properties(bulk.c PROPERTIES
    COMPILE_DEFINITIONS "WIDE_VECTORS_HEADER=\"${KEEL_HOST_DIR}/wide_vectors.h\"")
endif()
