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
  foreach(program keel keel-fuzz)
    add_executable(${program}-extended extended/features.c $<TARGET_OBJECTS:${program}>)
    target_link_libraries(${program}-extended PRIVATE keel_runner)
    target_link_options(${program}-extended PRIVATE LINKER:--wrap=keel_host_features)
  endforeach()
  file(GLOB cases CONFIGURE_DEPENDS ../conformance/[0-9][0-9]-*/*.kir)
  add_test(NAME riscv-extended-kit COMMAND keel-extended test --features all ${cases})
  add_test(NAME riscv-extended-random COMMAND keel-fuzz-extended 1 ${KEEL_DIGEST_SEEDS})
  set_tests_properties(riscv-extended-kit riscv-extended-random PROPERTIES
    PASS_REGULAR_EXPRESSION "${KEEL_CLOSING_COUNT}")
endif()

add_test(NAME riscv-imm COMMAND keel imm --target riscv64 0x123456789abcdef1)
set_tests_properties(riscv-imm PROPERTIES PASS_REGULAR_EXPRESSION
  "\t8\tlui a0, 0x247; addiw a0, a0, -1875; slli a0, a0, 14; [^\n]*; addi a0, a0, -271\n")
