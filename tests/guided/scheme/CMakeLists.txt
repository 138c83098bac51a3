if(NOT TARGET keel_scheme_vm)
  return()
endif()
keel_fuzzer(scheme RUNS 2000 MAX_LENGTH 512 DICTIONARY scheme.dict
            SEEDS ${CMAKE_CURRENT_SOURCE_DIR}/seeds LIBRARIES keel_scheme_vm)
set(wrapped answer_poll call_primitive check_progress require start_heap stop_inlining)
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)
target_link_options(fuzz-scheme PRIVATE ${wrapped})
