keel_failure_test(test-failures-ir Keel::keel)
target_compile_definitions(test-failures-ir PRIVATE SAMPLE="${CMAKE_CURRENT_SOURCE_DIR}/sample.kir")
