if(KEEL_HOST_TARGET IN_LIST KEEL_TARGETS)
  pkg_check_modules(FFI REQUIRED IMPORTED_TARGET libffi)
  keel_test(test-abi Keel::keel keel_ffi)
  target_sources(test-abi PRIVATE ../asm/support.c)
endif()

add_subdirectory(registers)
add_subdirectory(whole)
