# The ports that need these expansions run the kit themselves, so one host is enough.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

keel_test(test-lesser keel_runner)
target_sources(test-lesser PRIVATE ../fuzz/programs/lesser.c)
target_compile_definitions(test-lesser PRIVATE KIT="${PROJECT_SOURCE_DIR}/tests/conformance")
