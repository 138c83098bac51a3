if(NOT KEEL_HOST_TARGET)
  return()
endif()

add_test(NAME opt/entry COMMAND keel test --tier opt ${CMAKE_CURRENT_SOURCE_DIR}/entry.kir)
set_tests_properties(opt/entry PROPERTIES PASS_REGULAR_EXPRESSION "${KEEL_CLOSING_COUNT}")

# The kit and the random programs run the tier on every target. These look at what it makes.
if(NOT CMAKE_CROSSCOMPILING)
  keel_test(test-opt keel_runner)
  add_test(NAME opt/edges COMMAND keel test --tier opt ${CMAKE_CURRENT_SOURCE_DIR}/edges.kir)
endif()
if(KEEL_SANITIZE MATCHES thread)
  cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL add_dependencies tsan-tests test-opt)
  add_test(NAME opt/threads COMMAND test-opt --filter limits/threads_compile_at_once_into_one_heap)
  set_tests_properties(opt/threads PROPERTIES LABELS tsan
                       ENVIRONMENT TSAN_OPTIONS=handle_segv=0:halt_on_error=1)
endif()
