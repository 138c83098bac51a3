keel_failure_test(test-failures-sim Keel::keel Keel::unicorn)
