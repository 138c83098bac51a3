set(here ${CMAKE_CURRENT_LIST_DIR})

list(APPEND KEEL_TARGETS abacus)
set(KEEL_SOURCES_abacus ${here}/abi.c ${here}/array.c ${here}/control.c ${here}/scalar.c ${here}/target.c)
set(KEEL_MACHINE_abacus ${here}/machine.c)
set(KEEL_ENGINE_SOURCES_abacus ${here}/disassemble.c ${here}/sim.c ${here}/sim_array.c
                               ${here}/sim_scalar.c ${here}/switch.c)
