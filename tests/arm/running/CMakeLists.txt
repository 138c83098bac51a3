pkg_check_modules(FFI REQUIRED IMPORTED_TARGET libffi)
keel_test(test-arm-running Keel::keel PkgConfig::FFI)
target_sources(test-arm-running PRIVATE ../../asm/support.c)
