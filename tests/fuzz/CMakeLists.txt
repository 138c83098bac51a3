file(GLOB generator CONFIGURE_DEPENDS programs/*.c)
add_executable(keel-fuzz ${generator})
target_link_libraries(keel-fuzz PRIVATE keel_runner)
add_test(NAME random_programs COMMAND keel-fuzz 1 1000)

keel_test(test-bad-input Keel::keel)
target_compile_definitions(test-bad-input PRIVATE KIT="${PROJECT_SOURCE_DIR}/tests/conformance")
