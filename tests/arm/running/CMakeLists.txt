keel_test(test-arm-running Keel::keel)
target_sources(test-arm-running PRIVATE ../../abi/shape.c ../../asm/support.c)
