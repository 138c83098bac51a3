if(NOT "i860" IN_LIST KEEL_TARGETS)
  return()
endif()

add_executable(i860-vectors vectors/main.c)
target_link_libraries(i860-vectors PRIVATE Keel::keel)
if(CMAKE_CROSSCOMPILING)
  return()
endif()

set(KEEL_I860_DATA ${PROJECT_SOURCE_DIR}/../shared/i860 CACHE PATH
    "A folder with encodings.tsv and behaviour.tsv; those tests are skipped if there is none")
add_test(NAME i860-vectors
  COMMAND sh -c "[ -f \"$1\" ] || exit 77; exec \"$0\" \"$1\"" $<TARGET_FILE:i860-vectors>
          ${KEEL_I860_DATA}/behaviour.tsv)
set_tests_properties(i860-vectors PROPERTIES SKIP_RETURN_CODE 77)

# The file has a byte-order mark and CRLF, and its second row is wrong: 1 + 2 is not 4.
add_test(NAME i860-vectors-fails-a-wrong-row
  COMMAND sh -c "printf \"$1\" | \"$0\" /dev/stdin 2>&1; echo status $?" $<TARGET_FILE:i860-vectors>
          "\\357\\273\\277# sums\\r\\nint\\t80a62000\\tr4=1 r5=2\\tr6=3\\r\\nint\\t80a62000\\tr4=1 r5=2\\tr6=4\\r\\n")
set_tests_properties(i860-vectors-fails-a-wrong-row PROPERTIES PASS_REGULAR_EXPRESSION
  ":3: [^\n]*r6 is 00000003, expected 00000004\n1 passed, 1 failed, 0 skipped\nstatus 1")

keel_test(test-i860 keel_sim_support m)
target_include_directories(test-i860 PRIVATE ${PROJECT_SOURCE_DIR}/targets)
target_compile_definitions(test-i860 PRIVATE ENCODINGS="${KEEL_I860_DATA}/encodings.tsv")

file(GLOB kit CONFIGURE_DEPENDS ../conformance/[0-9][0-9]-*/*.kir ../conformance/optional/*.kir)
add_test(NAME conformance/simulated/i860 COMMAND keel test --target i860 ${kit})
add_test(NAME conformance/simulated/i860-opt COMMAND keel test --target i860 --tier opt ${kit})
set_tests_properties(conformance/simulated/i860 conformance/simulated/i860-opt PROPERTIES
                     PASS_REGULAR_EXPRESSION "^[1-9][0-9]* passed, 0 failed, 0 skipped\n$")
