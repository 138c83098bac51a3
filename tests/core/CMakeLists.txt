keel_test(test-core keel_core)

# The tests of executable memory put a policy between the library and these calls (policy.c).
target_link_options(test-core PRIVATE
  LINKER:--wrap=mmap64,--wrap=mprotect,--wrap=memfd_create,--wrap=keel_host_write_constant_function)
target_include_directories(test-core PRIVATE ${PROJECT_SOURCE_DIR}/core)
