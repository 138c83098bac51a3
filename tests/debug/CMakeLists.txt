keel_test(test-debug Keel::keel)
target_compile_options(test-debug PRIVATE -fexceptions)
# Only the optimiser keeps values in the registers that an exception must restore.
set_source_files_properties(exceptions.c PROPERTIES COMPILE_OPTIONS -O2)

# A sanitizer cannot run under a debugger.
if(KEEL_HOST_TARGET AND NOT CMAKE_CROSSCOMPILING AND NOT KEEL_SANITIZE)
  add_subdirectory(tools)
endif()
set_source_files_properties(signals.c PROPERTIES COMPILE_OPTIONS "${KEEL_SIGNAL_HANDLER_OPTIONS}")
