keel_test(test-image-limits keel_loader)
target_sources(test-image-limits PRIVATE ../vm.c ../../loader/support.c ../../loader/sample.c)
target_include_directories(test-image-limits PRIVATE .. ../../loader ${PROJECT_SOURCE_DIR}/loader)
