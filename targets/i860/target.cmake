keel_port(i860
  BACK_END abi.c aggregates.c control.c float.c integer.c memory.c slots.c target.c word.c
  SIMULATOR interpret.c sim.c sim_float.c switch.c traces.c translate.c translate_plain.c)
