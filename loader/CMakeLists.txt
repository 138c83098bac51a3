keel_module(keel_loader)
target_link_libraries(keel_loader PUBLIC keel_core)

# Only its header is needed: format.c compiles the checksum in.
pkg_check_modules(XXHASH REQUIRED libxxhash)
target_include_directories(keel_loader SYSTEM PRIVATE ${XXHASH_INCLUDE_DIRS})
