keel_fuzzer(tables RUNS 5000 MAX_LENGTH 128 LIBRARIES keel_targets)
target_include_directories(fuzz-tables PRIVATE ${PROJECT_SOURCE_DIR}/codegen)
