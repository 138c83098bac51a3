keel_test(test-text Keel::keel)
target_compile_definitions(test-text PRIVATE KIT="${PROJECT_SOURCE_DIR}/tests/conformance"
                                             KEEL_PROGRAM="$<TARGET_FILE:keel>")
add_dependencies(test-text keel)
