keel_port(riscv64 PROCESSOR riscv64
  BACK_END abi.c aggregates.c atomic.c control.c float.c integer.c memory.c target.c word.c)
