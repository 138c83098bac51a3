keel_test(test-code keel_targets keel_ctx)
# Hand-made objects need the layout of the side tables.
target_include_directories(test-code PRIVATE ${PROJECT_SOURCE_DIR}/codegen)

# MIPS's C library asks for a stack that can run, which a test would take for a mapping of Keel's.
if(KEEL_HOST_TARGET MATCHES "^mips" AND TARGET test-code)
  target_link_options(test-code PRIVATE LINKER:-z,noexecstack)
endif()
