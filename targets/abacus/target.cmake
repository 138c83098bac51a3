keel_port(abacus
  BACK_END abi.c array.c control.c scalar.c target.c
  SIMULATOR sim.c sim_array.c sim_scalar.c switch.c)
