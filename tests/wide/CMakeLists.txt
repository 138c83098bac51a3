keel_test(test-wide Keel::keel)
