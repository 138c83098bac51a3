set(here ${CMAKE_CURRENT_LIST_DIR})

list(APPEND KEEL_TARGETS i860)
set(KEEL_SOURCES_i860 ${here}/abi.c ${here}/aggregates.c ${here}/control.c ${here}/float.c
                      ${here}/integer.c ${here}/memory.c ${here}/slots.c ${here}/target.c ${here}/word.c)
set(KEEL_MACHINE_i860 ${here}/machine.c)
set(KEEL_ENGINE_SOURCES_i860 ${here}/disassemble.c ${here}/sim.c ${here}/sim_float.c ${here}/switch.c
                             ${here}/traces.c ${here}/translate.c)
