if(TARGET keel_wasm_engine)
  keel_fuzzer(snapshot RUNS 4000 MAX_LENGTH 128 LIBRARIES keel_wasm_engine)
  target_link_options(fuzz-snapshot PRIVATE LINKER:--wrap=keel_image_add_region,--wrap=keel_image_add_root)
endif()
