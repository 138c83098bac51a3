# Each stage of the kit, on each tier. The closing count shows that the run was not cut short.
set(ways interp fast fast_no_features opt opt_no_features)
keel_keep_runnable(ways)
set(options_interp --tier interp)
set(options_fast --tier fast)
set(options_fast_no_features --tier fast --features none)
set(options_opt --tier opt)
set(options_opt_no_features --tier opt --features none)

file(GLOB stages CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} [0-9][0-9]-*)
foreach(stage IN LISTS stages)
  file(GLOB cases CONFIGURE_DEPENDS ${stage}/*.kir)
  foreach(way IN LISTS ways)
    add_test(NAME conformance/${stage}/${way} COMMAND keel test ${options_${way}} ${cases})
    set_tests_properties(conformance/${stage}/${way} PROPERTIES TIMEOUT 120
      PASS_REGULAR_EXPRESSION "^[1-9][0-9]* passed, 0 failed, 0 skipped\n$")
  endforeach()
endforeach()

set(swaps ${CMAKE_CURRENT_SOURCE_DIR}/optional/compare_swap.kir)
keel_on_kernel(keel test "'${swaps}'")

foreach(way IN LISTS ways)
  add_test(NAME conformance/four_pins/${way}
    COMMAND keel test ${options_${way}} ${CMAKE_CURRENT_SOURCE_DIR}/optional/four_pins.kir)
  set_tests_properties(conformance/four_pins/${way} PROPERTIES
    PASS_REGULAR_EXPRESSION "${KEEL_CLOSING_COUNT}" SKIP_REGULAR_EXPRESSION "4 pins, but there can be")
  add_test(NAME conformance/compare_swap/${way} COMMAND keel test ${options_${way}} ${swaps})
  set_tests_properties(conformance/compare_swap/${way} PROPERTIES
    PASS_REGULAR_EXPRESSION "${KEEL_CLOSING_COUNT}" SKIP_REGULAR_EXPRESSION "have no compare-and-swap")
  # A real kernel is slow to emulate, and this way asks nothing of it that the others do not.
  if(NOT way STREQUAL "opt_no_features")
    keel_on_kernel(keel test ${options_${way}} "'${CMAKE_CURRENT_SOURCE_DIR}'/[0-9][0-9]-*/*.kir")
  endif()
endforeach()
