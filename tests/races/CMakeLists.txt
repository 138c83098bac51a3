keel_test(test-races keel_targets)
