keel_fuzzer(assembler RUNS 6000 MAX_LENGTH 600 LIBRARIES keel_runner)
