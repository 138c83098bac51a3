keel_test(test-asm keel_targets keel_ctx)
