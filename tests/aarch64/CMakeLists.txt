# These tests start an assembler, a program of the build machine, so a cross build leaves them out.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

find_program(KEEL_AARCH64_AS aarch64-linux-gnu-as REQUIRED)

keel_test(test-aarch64 keel_targets)
target_compile_definitions(test-aarch64 PRIVATE ASSEMBLER="${KEEL_AARCH64_AS}")
