keel_failure_test(test-failures-runtime keel_targets keel_loader keel_ctx)
