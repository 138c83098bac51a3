keel_failure_test(test-failures-back-end keel_runner)
