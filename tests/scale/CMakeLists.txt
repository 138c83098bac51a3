# These only compile, so one host is enough.
if(NOT CMAKE_CROSSCOMPILING)
  keel_test(test-scale keel_targets)
  target_compile_definitions(test-scale PRIVATE IS_SANITIZED=$<BOOL:${KEEL_SANITIZE}>)
endif()
