if(NOT "riscv64" IN_LIST KEEL_TARGETS)
  return()
endif()

include(../assembly/assembly.cmake)

keel_assembly_test(test-riscv64 riscv64-linux-gnu-as)
if(TARGET test-riscv64)
  target_link_libraries(test-riscv64 PRIVATE keel_sim)
endif()

# QEMU 7.2 has Zba and Zbb, but not the system call that would say so.
if(KEEL_HOST_TARGET STREQUAL "riscv64" AND CMAKE_CROSSCOMPILING_EMULATOR)
  file(GLOB cases CONFIGURE_DEPENDS ../conformance/[0-9][0-9]-*/*.kir)
  foreach(tier fast opt)
    add_test(NAME riscv-extensions-${tier} COMMAND keel test --tier ${tier} --features all ${cases})
    set_tests_properties(riscv-extensions-${tier} PROPERTIES
      PASS_REGULAR_EXPRESSION "${KEEL_CLOSING_COUNT}")
  endforeach()
endif()

add_test(NAME riscv-imm COMMAND keel imm --target riscv64 0x123456789abcdef1)
set_tests_properties(riscv-imm PROPERTIES PASS_REGULAR_EXPRESSION
  "\t8\tlui a0, 0x247; addiw a0, a0, -1875; slli a0, a0, 14; [^\n]*; addi a0, a0, -271\n")
