keel_fuzzer(builder RUNS 500 MAX_LENGTH 600 SEEDS ${CMAKE_CURRENT_SOURCE_DIR}/seeds
            LIBRARIES Keel::keel)
