keel_test(test-counted keel_targets)
