# Each target also calls its own C compiler's code, in the kit and in tests/asm.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

keel_test(test-convention keel_unicorn)
target_include_directories(test-convention PRIVATE ${PROJECT_SOURCE_DIR}/codegen)
