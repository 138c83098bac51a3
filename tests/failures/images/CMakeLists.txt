keel_failure_test(test-failures-images Keel::keel)

# It shares the heaps of the loader's and the graph's tests.
set(tests ${PROJECT_SOURCE_DIR}/tests)
target_sources(test-failures-images PRIVATE
  ${tests}/loader/support.c ${tests}/loader/sample.c ${tests}/graph/vm.c)
target_include_directories(test-failures-images PRIVATE
  ${tests}/loader ${tests}/graph ${PROJECT_SOURCE_DIR}/loader)
target_compile_definitions(test-failures-images PRIVATE FIXTURES="${tests}/portable/fixtures")
