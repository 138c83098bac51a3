# These compile for every port and run nothing of the host's own, so one host is enough.
if(NOT CMAKE_CROSSCOMPILING)
  keel_test(test-codegen keel_runner)
  target_sources(test-codegen PRIVATE ../text/reprint.c)
  target_compile_definitions(test-codegen PRIVATE KIT="${PROJECT_SOURCE_DIR}/tests/conformance")
endif()
