keel_test(test-collect keel_targets keel_ctx)
