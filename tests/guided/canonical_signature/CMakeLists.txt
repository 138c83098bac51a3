keel_fuzzer(canonical-signature RUNS 40000 MAX_LENGTH 256 SEEDS ${CMAKE_CURRENT_SOURCE_DIR}/seeds
            LIBRARIES keel_codegen)
target_include_directories(fuzz-canonical-signature PRIVATE ${PROJECT_SOURCE_DIR}/codegen)
