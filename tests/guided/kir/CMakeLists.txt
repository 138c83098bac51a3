keel_fuzzer(kir RUNS 800 MAX_LENGTH 4096 SEEDS ${PROJECT_SOURCE_DIR}/tests/conformance
            LIBRARIES Keel::keel)
