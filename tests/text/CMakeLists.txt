keel_test(test_text Keel::keel)
target_compile_definitions(test_text PRIVATE KIT="${PROJECT_SOURCE_DIR}/tests/conformance"
                                             KEEL_PROGRAM="$<TARGET_FILE:keel>")
add_dependencies(test_text keel)
