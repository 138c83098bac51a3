pkg_check_modules(FFI REQUIRED IMPORTED_TARGET libffi)
keel_test(test-asm keel_targets keel_ctx keel_ffi)

if(NOT CMAKE_CROSSCOMPILING)
  add_test(NAME listing COMMAND keel asm --target aarch64 ${CMAKE_CURRENT_SOURCE_DIR}/listing.kir)
  set_tests_properties(listing PROPERTIES PASS_REGULAR_EXPRESSION
    "; header\n +d  0102ff .*; position 17.*; site 0: word.*; ref at \\+[0-9].*later.*a further entry")
endif()
