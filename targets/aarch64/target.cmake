keel_port(aarch64 PROCESSOR aarch64
  BACK_END abi.c aggregates.c atomic.c control.c float.c integer.c memory.c target.c)
