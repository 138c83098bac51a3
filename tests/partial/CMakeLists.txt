# Every port's emitters run on any host, so one is enough.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

keel_test(test-partial keel_runner)
target_compile_definitions(test-partial PRIVATE KIT="${PROJECT_SOURCE_DIR}/tests/conformance")
