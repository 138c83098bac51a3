pkg_check_modules(FFI REQUIRED IMPORTED_TARGET libffi)
keel_test(test-c-abi Keel::keel keel_ffi)

set(KEEL_ABI_CASES "${CMAKE_CURRENT_SOURCE_DIR}/cases.inc" CACHE FILEPATH
    "What tests/abi/whole/generate.py wrote")
target_compile_definitions(test-c-abi PRIVATE CASES="${KEEL_ABI_CASES}")
# At -O0 the C compiler would not rely on how an argument is extended. More only takes longer.
set_source_files_properties(cases.c PROPERTIES COMPILE_OPTIONS "-O1;-g0;-fno-strict-aliasing;-Wno-psabi")
