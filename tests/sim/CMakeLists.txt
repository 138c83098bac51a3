# No simulator depends on the host's own machine, so a cross build leaves these out.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

add_library(keel_sim_support STATIC support/guest.c)
target_include_directories(keel_sim_support PUBLIC support)
target_link_libraries(keel_sim_support PUBLIC Keel::keel Keel::unicorn keel_criterion)
keel_test(test-sim keel_sim_support)

add_test(NAME sim/switches-are-current
         COMMAND ${PROJECT_SOURCE_DIR}/targets/sim/unicorn/switches.sh --check)
set_tests_properties(sim/switches-are-current PROPERTIES SKIP_RETURN_CODE 77)

# The whole kit in each simulator. Unicorn's MIPS turns one NaN into an infinity as it narrows it.
file(GLOB kit CONFIGURE_DEPENDS ../conformance/[0-9][0-9]-*/*.kir)
file(GLOB optional CONFIGURE_DEPENDS ../conformance/optional/*.kir)
set(kit_i860 ${kit} ${optional})
set(targets i860)
# A sanitizer sees nothing inside Unicorn, and makes it ten times slower.
if(KEEL_UNICORN AND UNICORN_FOUND AND NOT KEEL_SANITIZE)
  list(APPEND targets i386 arm aarch64 mipsel mips)
endif()
foreach(target IN LISTS targets)
  set(cases ${kit} ${kit_${target}})
  list(REMOVE_DUPLICATES cases)
  if(target MATCHES mips)
    list(FILTER cases EXCLUDE REGEX "/to_float.kir$")
  endif()
  add_test(NAME conformance/simulated/${target} COMMAND keel test --target ${target} ${cases})
  list(APPEND kit_tests conformance/simulated/${target})
endforeach()
add_test(NAME conformance/simulated/i860-opt COMMAND keel test --target i860 --tier opt ${kit_i860})
set_tests_properties(${kit_tests} conformance/simulated/i860-opt PROPERTIES
                     PASS_REGULAR_EXPRESSION "^[1-9][0-9]* passed, 0 failed, 0 skipped\n$")
