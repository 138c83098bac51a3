# Tests that half of the delay slots of the real programs are filled, for a target with these
# features. The other arguments are the last of delay_slots.sh.
function(keel_delay_slot_test target features)
  if(target IN_LIST KEEL_TARGETS
     AND NOT CMAKE_CROSSCOMPILING AND NOT KEEL_SANITIZE AND NOT KEEL_PROGRAMS_FROM)
    add_test(NAME delay-slots/${target}/${features}
      COMMAND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/delay_slots.sh $<TARGET_FILE:keel-wasm>
              ${PROJECT_BINARY_DIR}/programs ${target} ${features} ${ARGN})
  endif()
endfunction()
