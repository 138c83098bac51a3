keel_test(test-core keel_core)

# The tests of executable memory put a policy between the library and these calls (policy.c).
target_link_options(test-core PRIVATE
  LINKER:--wrap=mmap64,--wrap=mprotect,--wrap=memfd_create,--wrap=keel_host_write_constant_function
  LINKER:--wrap=keel_host_flush_code,--wrap=__clear_cache,--wrap=cacheflush)
target_include_directories(test-core PRIVATE ${PROJECT_SOURCE_DIR}/core)

if(CMAKE_CROSSCOMPILING_EMULATOR STREQUAL "qemu-arm")
  add_test(NAME test-core-without-idiv
           COMMAND qemu-arm -cpu cortex-a9 $<TARGET_FILE:test-core> --filter arm/*)
  set_tests_properties(test-core-without-idiv PROPERTIES
                       PASS_REGULAR_EXPRESSION "${KEEL_CLOSING_COUNT}")
endif()
