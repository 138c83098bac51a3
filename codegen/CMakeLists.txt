pkg_check_modules(FFI REQUIRED IMPORTED_TARGET libffi)

keel_module(keel_codegen)
target_link_libraries(keel_codegen PUBLIC keel_core PRIVATE PkgConfig::FFI m)
