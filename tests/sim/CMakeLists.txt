# No simulator depends on the host's own machine, so a cross build leaves these out.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

add_library(keel_sim_support STATIC support/guest.c)
target_include_directories(keel_sim_support PUBLIC support)
target_link_libraries(keel_sim_support PUBLIC Keel::keel Keel::unicorn keel_criterion)
keel_test(test-sim keel_sim_support)

foreach(port IN LISTS KEEL_TARGETS)
  file(GLOB switch CONFIGURE_DEPENDS ${KEEL_${port}_HOST_FOLDER}/switch_${port}.inc)
  if(switch)
    add_test(NAME sim/switch-is-current/${port}
             COMMAND ${PROJECT_SOURCE_DIR}/targets/sim/unicorn/compile_switch.sh --check ${switch})
    set_tests_properties(sim/switch-is-current/${port} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endforeach()

# The kit in Unicorn, for each port but the host's. A port with an engine of its own tests that in
# its own folder. A sanitizer sees nothing inside Unicorn, and makes it ten times slower.
get_property(ports TARGET keel_unicorn PROPERTY PORTS)
list(REMOVE_ITEM ports "${KEEL_HOST_TARGET}")
if(KEEL_SANITIZE)
  set(ports "")
endif()
foreach(port IN LISTS ports)
  if(KEEL_${port}_UNFINISHED)
    continue()
  endif()
  file(GLOB cases CONFIGURE_DEPENDS ../conformance/[0-9][0-9]-*/*.kir)
  if(KEEL_${port}_UNICORN_FAILS)
    list(FILTER cases EXCLUDE REGEX "/(${KEEL_${port}_UNICORN_FAILS})$")
  endif()
  add_test(NAME conformance/simulated/${port} COMMAND keel test --target ${port} ${cases})
  set_tests_properties(conformance/simulated/${port} PROPERTIES
                       PASS_REGULAR_EXPRESSION "^[1-9][0-9]* passed, 0 failed, 0 skipped\n$")
endforeach()
