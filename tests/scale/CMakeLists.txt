# These only compile, so one host is enough.
if(NOT CMAKE_CROSSCOMPILING)
  keel_test(test-scale keel_targets)
  string(COMPARE NOTEQUAL "${KEEL_SANITIZE}" "" is_sanitized)
  target_compile_definitions(test-scale PRIVATE IS_SANITIZED=${is_sanitized})
endif()
