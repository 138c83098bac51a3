pkg_check_modules(FFI REQUIRED IMPORTED_TARGET libffi)
keel_test(test-i386-abi Keel::keel keel_ffi)
