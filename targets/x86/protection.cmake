# Generated code has no landing pads, and its throws and traps leave a shadow stack behind. So a
# program that can run any must not be marked for either, whatever the compiler's default is.
foreach(module keel_codegen keel_loader)
  cmake_language(EVAL CODE
    "cmake_language(DEFER CALL target_compile_options ${module} PRIVATE -fcf-protection=none)")
endforeach()
