include(../../assembly/assembly.cmake)

# The assembler refuses any instruction that the architecture lacks.
if(NOT CMAKE_CROSSCOMPILING)
  foreach(arch v9 v8plus v8)
    keel_assembly_test(test-sparc-${arch} sparc64-linux-gnu-as -xarch=${arch})
    string(TOUPPER ${arch} name)
    target_compile_definitions(test-sparc-${arch} PRIVATE ARCH=${name})
  endforeach()
endif()
