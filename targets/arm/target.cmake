keel_port(arm PROCESSOR arm
  BACK_END abi.c aggregates.c atomic.c control.c float.c integer.c memory.c target.c word.c
  FRAMES exidx.c frames.c)
