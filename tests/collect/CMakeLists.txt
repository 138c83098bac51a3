keel_test(test-collect keel_targets keel_ctx)
if(CMAKE_CROSSCOMPILING OR KEEL_SANITIZE)
  target_compile_definitions(test-collect PRIVATE IS_SLOW)
endif()
