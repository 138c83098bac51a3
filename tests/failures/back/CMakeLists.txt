keel_failure_test(test-failures-back keel_runner)
