keel_test(test-collect keel_targets keel_ctx)
if(CMAKE_CROSSCOMPILING OR KEEL_SANITIZE)
  target_compile_definitions(test-collect PRIVATE IS_SLOW)
endif()
if(KEEL_SANITIZE MATCHES thread)
  cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL add_dependencies tsan-tests test-collect)
  set_tests_properties(test-collect PROPERTIES LABELS tsan
                       ENVIRONMENT TSAN_OPTIONS=handle_segv=0:halt_on_error=1)
endif()
