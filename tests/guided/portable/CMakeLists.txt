file(GLOB texts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/portable/fixtures/*.txt)
file(COPY ${texts} DESTINATION seeds)
keel_fuzzer(portable RUNS 30000 MAX_LENGTH 4096 DICTIONARY words.dict
            SEEDS ${CMAKE_CURRENT_BINARY_DIR}/seeds LIBRARIES Keel::keel)
target_sources(fuzz-portable PRIVATE ../image/scratch.c)
