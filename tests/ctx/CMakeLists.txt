keel_test(test-ctx keel_ctx m)
target_compile_options(test-ctx PRIVATE -frounding-math)
set_source_files_properties(backtrace.c PROPERTIES
                            COMPILE_OPTIONS "-fno-omit-frame-pointer;-funwind-tables")

# An inline switch is only as right as the compiler's treatment of it, so try the extremes too.
function(switch_test_variant name)
  keel_test(test-ctx-${name} keel_ctx m)
  target_compile_options(test-ctx-${name} PRIVATE -frounding-math ${ARGN})
  target_link_options(test-ctx-${name} PRIVATE ${ARGN})
endfunction()

if(NOT KEEL_SANITIZE)
  switch_test_variant(O0 -O0)
  switch_test_variant(lto -O3 -flto)
endif()

# A program's options need not be the library's.
if(KEEL_HOST_DIR MATCHES "/arm$")
  switch_test_variant(a32 -marm -mfpu=neon)
  switch_test_variant(a32-O0 -marm -O0)
elseif(KEEL_HOST_DIR MATCHES "/i386$")
  switch_test_variant(x87 -mfpmath=387 -mno-sse -mno-mmx)
endif()
