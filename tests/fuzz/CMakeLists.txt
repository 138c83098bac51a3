file(GLOB generator CONFIGURE_DEPENDS programs/*.c)
add_executable(keel-fuzz ${generator} ../abi/registers/uses.c)
target_link_libraries(keel-fuzz PRIVATE keel_runner)
add_test(NAME random_programs COMMAND keel-fuzz 1 ${KEEL_SEEDS})
set_tests_properties(random_programs PROPERTIES PASS_REGULAR_EXPRESSION "${KEEL_CLOSING_COUNT}")
keel_on_kernel(keel-fuzz 1001 50)

set(KEEL_SAME_BYTES_AS "" CACHE FILEPATH "The keel-fuzz of a build for another host, to compare with")
if(KEEL_SAME_BYTES_AS)
  add_test(NAME every_host_makes_the_same_bytes
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/same_bytes.sh ${KEEL_DIGEST_SEEDS} ${KEEL_SAME_BYTES_AS}
            ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:keel-fuzz>)
endif()

keel_test(test-bad-input Keel::keel)
target_compile_definitions(test-bad-input PRIVATE KIT="${PROJECT_SOURCE_DIR}/tests/conformance")
