keel_test(test-fibers keel_ctx keel_hold m)
target_compile_options(test-fibers PRIVATE -frounding-math)

# The tests of several threads, which the tsan preset builds and runs.
add_custom_target(tsan-tests DEPENDS test-fibers example-scheduler)
if(KEEL_SANITIZE MATCHES thread)
  target_sources(test-fibers PRIVATE ../moving.c)
  add_test(NAME scheduler-at-length COMMAND example-scheduler 4 4000000)
  set_tests_properties(test-fibers scheduler-at-length PROPERTIES LABELS tsan
                       ENVIRONMENT TSAN_OPTIONS=handle_segv=0:halt_on_error=1)
endif()
