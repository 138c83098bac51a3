include(../../assembly/assembly.cmake)

# The assembler refuses any instruction that the architecture lacks.
function(test_architecture port arch)
  if(port IN_LIST KEEL_TARGETS AND NOT CMAKE_CROSSCOMPILING)
    keel_assembly_test(test-sparc-${arch} sparc64-linux-gnu-as -xarch=${arch})
    string(TOUPPER ${arch} name)
    target_compile_definitions(test-sparc-${arch} PRIVATE ARCH=${name})
  endif()
endfunction()

test_architecture(sparc64 v9)
test_architecture(sparc32 v8plus)
test_architecture(sparc32 v8)
