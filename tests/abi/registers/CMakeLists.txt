keel_test(test-registers keel_runner)
target_compile_definitions(test-registers PRIVATE KIT="${PROJECT_SOURCE_DIR}/tests/conformance"
                                                  HERE="${CMAKE_CURRENT_SOURCE_DIR}")
