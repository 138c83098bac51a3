pkg_check_modules(FFI REQUIRED IMPORTED_TARGET libffi)
keel_test(test-asm keel_targets keel_ctx PkgConfig::FFI)
