file(GLOB generator CONFIGURE_DEPENDS programs/*.c)
add_executable(keel-fuzz ${generator})
target_link_libraries(keel-fuzz PRIVATE keel_runner)
add_test(NAME random_programs COMMAND keel-fuzz 1 1000)

keel_test(test_bad_input Keel::keel)
target_compile_definitions(test_bad_input PRIVATE KIT="${PROJECT_SOURCE_DIR}/tests/conformance")
