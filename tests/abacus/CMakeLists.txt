if(NOT "abacus" IN_LIST KEEL_TARGETS)
  return()
endif()

if(CMAKE_CROSSCOMPILING)
  return()
endif()

keel_test(test-abacus keel_sim_support)

# The whole kit and the parallel cases, on both machines and both tiers.
file(GLOB kit CONFIGURE_DEPENDS ../conformance/[0-9][0-9]-*/*.kir ../conformance/optional/*.kir)
file(GLOB parallel CONFIGURE_DEPENDS *.kir)
list(APPEND kit ${parallel})
add_test(NAME conformance/simulated/abacus COMMAND keel test --target abacus --features none ${kit})
add_test(NAME conformance/simulated/abacus-opt
         COMMAND keel test --target abacus --features pmar-arithmetic --tier opt ${kit})
add_test(NAME conformance/parallel/interp COMMAND keel test --tier interp ${parallel})
set_tests_properties(conformance/simulated/abacus conformance/simulated/abacus-opt
                     conformance/parallel/interp PROPERTIES
                     PASS_REGULAR_EXPRESSION "^[1-9][0-9]* passed, 0 failed, 0 skipped\n$")

add_test(NAME example-vision/pictures
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/pictures.sh $<TARGET_FILE:example-vision>)
