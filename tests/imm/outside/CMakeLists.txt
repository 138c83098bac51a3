keel_test(test-imm-outside keel_targets)
target_sources(test-imm-outside PRIVATE ../values.c)
target_compile_definitions(test-imm-outside PRIVATE KEEL_PROGRAM="$<TARGET_FILE:keel>")
add_dependencies(test-imm-outside keel)
