set(tests ${PROJECT_SOURCE_DIR}/tests)
keel_fuzzer(image RUNS 5000 MAX_LENGTH 65536 SEEDS ${tests}/loader/fixtures ${tests}/portable/fixtures
            ${CMAKE_CURRENT_SOURCE_DIR}/findings
            LIBRARIES Keel::keel)
target_sources(fuzz-image PRIVATE ${tests}/loader/forge.c ${tests}/loader/sample.c)
target_include_directories(fuzz-image PRIVATE ${tests}/loader ${PROJECT_SOURCE_DIR}/loader)
target_compile_definitions(fuzz-image PRIVATE FIXTURES="${tests}/loader/fixtures")
