keel_fuzzer(signature RUNS 20000 MAX_LENGTH 256 SEEDS ${CMAKE_CURRENT_SOURCE_DIR}/seeds
            DICTIONARY words.dict LIBRARIES Keel::keel)
