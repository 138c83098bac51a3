if(NOT "aarch64" IN_LIST KEEL_TARGETS)
  return()
endif()

include(../assembly/assembly.cmake)

keel_assembly_test(test-aarch64 aarch64-linux-gnu-as)
