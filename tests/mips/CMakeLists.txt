add_subdirectory(encoding)
if(KEEL_HOST_TARGET MATCHES "^mips")
  add_subdirectory(shared)
  if(CMAKE_SIZEOF_VOID_P EQUAL 4)
    add_subdirectory(float_modes)
  endif()
endif()

# A nal only reads pc, and its slot is never empty, so it is not counted.
include(../programs/delay_slots.cmake)
set(branches "^[bj]" "^(nal|bltzal|break)$" mipsel-linux-gnu-objdump -m mips:isa64r2)
keel_delay_slot_test(mipsel none ${branches} -EL)
keel_delay_slot_test(mips none ${branches} -EB)
keel_delay_slot_test(mips64el none ${branches} -EL)
