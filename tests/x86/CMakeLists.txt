# These tests start objdump, a program of the build machine, so a cross build leaves them out.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

find_program(KEEL_X86_OBJDUMP NAMES x86_64-linux-gnu-objdump objdump REQUIRED)

keel_test(test-x86 keel_targets)
target_compile_definitions(test-x86 PRIVATE OBJDUMP="${KEEL_X86_OBJDUMP}" X86_BITS=64)
target_include_directories(test-x86 PRIVATE ${PROJECT_SOURCE_DIR}/targets)
