keel_test(test-ctx keel_ctx m)
target_compile_options(test-ctx PRIVATE -frounding-math)
# backtrace.c walks the chain of frame pointers.
set_source_files_properties(backtrace.c PROPERTIES COMPILE_OPTIONS -fno-omit-frame-pointer)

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
