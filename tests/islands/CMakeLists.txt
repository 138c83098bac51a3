keel_test(test-islands keel_runner)

# The random programs and the assembler's helpers, turned to the port and the space of watched.h.
file(GLOB borrowed CONFIGURE_DEPENDS ../fuzz/programs/*.c ../asm/support.c)
list(FILTER borrowed EXCLUDE REGEX "/main\\.c$")
set_source_files_properties(${borrowed} PROPERTIES COMPILE_DEFINITIONS
  "keel_target_host=watched_port;keel_host_space=watched_space")
target_sources(test-islands PRIVATE ${borrowed})
