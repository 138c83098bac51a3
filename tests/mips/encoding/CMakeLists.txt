include(../../assembly/assembly.cmake)

function(test_variant port is_wide is_big)
  if(port IN_LIST KEEL_TARGETS AND NOT CMAKE_CROSSCOMPILING)
    keel_assembly_test(test-${port} mipsel-linux-gnu-as ${ARGN})
    target_compile_definitions(test-${port} PRIVATE IS_WIDE=${is_wide} IS_BIG=${is_big})
  endif()
endfunction()

# The assembler refuses what the architecture lacks, and under o32 what depends on the FPU's mode.
set(o32 -32 -mips32r2 -mfpxx -mno-odd-spreg)
test_variant(mipsel 0 0 -EL ${o32})
test_variant(mips 0 1 -EB ${o32})
test_variant(mips64el 1 0 -EL -64 -mips64r2)
