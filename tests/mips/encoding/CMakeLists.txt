include(../../assembly/assembly.cmake)

# The assembler refuses what the architecture lacks, and under o32 what depends on the FPU's mode.
if(NOT CMAKE_CROSSCOMPILING)
  set(o32 -32 -mips32r2 -mfpxx -mno-odd-spreg)
  keel_assembly_test(test-mipsel mipsel-linux-gnu-as -EL ${o32})
  keel_assembly_test(test-mips mipsel-linux-gnu-as -EB ${o32})
  keel_assembly_test(test-mips64el mipsel-linux-gnu-as -EL -64 -mips64r2)
  target_compile_definitions(test-mipsel PRIVATE IS_WIDE=0 IS_BIG=0)
  target_compile_definitions(test-mips PRIVATE IS_WIDE=0 IS_BIG=1)
  target_compile_definitions(test-mips64el PRIVATE IS_WIDE=1 IS_BIG=0)
endif()
