keel_test(test-fibers-scale keel_ctx)
