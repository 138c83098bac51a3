add_subdirectory(encoding)

# A `ba,a` has no slot.
include(../programs/delay_slots.cmake)
set(branches "^(f?b|call|jmp|ret)" "^(b,a|btst)$" sparc64-linux-gnu-objdump -m sparc:v9 -EB)
keel_delay_slot_test(sparc64 none ${branches})
keel_delay_slot_test(sparc32 none ${branches})
keel_delay_slot_test(sparc32 host ${branches})
