set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(tiers "opt fast interp")
if(NOT KEEL_HOST_TARGET)
  set(tiers interp)
endif()

# Each function of commands.sh whose name starts with test_ is a test.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS commands.sh)
file(STRINGS commands.sh tests REGEX "^test_")
list(TRANSFORM tests REPLACE "^test_([a-z_]+).*" "\\1")
if(CMAKE_CROSSCOMPILING)
  set(tests programs generations travelling tail_calls deep_recursion errors)
endif()
foreach(name IN LISTS tests)
  add_test(NAME scheme-${name}
           COMMAND ${here}/commands.sh ${name} $<TARGET_FILE:keel> $<TARGET_FILE:keel-scheme>)
  set_tests_properties(scheme-${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300 ENVIRONMENT
                       "KEEL_EMULATOR=${CMAKE_CROSSCOMPILING_EMULATOR};KEEL_TIERS=${tiers};KEEL_SANITIZE=${KEEL_SANITIZE}")
endforeach()
