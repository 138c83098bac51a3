if(NOT TARGET keel_wasm_engine)
  return()
endif()

# The seeds are the modules of keel-wasm's own tests.
set(seeds ${CMAKE_CURRENT_BINARY_DIR}/seeds)
file(GLOB texts CONFIGURE_DEPENDS ../../wasm/modules/*.wat ../../wasm/scripts/*.wast)
file(MAKE_DIRECTORY ${seeds})
foreach(text IN LISTS texts)
  cmake_path(GET text STEM name)
  add_custom_command(OUTPUT ${name}.stamp DEPENDS ${text} VERBATIM
                     COMMAND wast2json ${text} -o ${seeds}/${name}.json
                     COMMAND ${CMAKE_COMMAND} -E rename ${seeds}/${name}.json ${name}.stamp)
  list(APPEND stamps ${name}.stamp)
endforeach()
add_custom_target(fuzz-wasm-seeds DEPENDS ${stamps})

keel_fuzzer(wasm RUNS 15000 MAX_LENGTH 2048 SEEDS ${seeds} LIBRARIES keel_wasm_engine)
add_dependencies(fuzz-wasm fuzz-wasm-seeds)
target_link_options(fuzz-wasm PRIVATE LINKER:--wrap=wasm_enter_function,--wrap=wasm_translate_block)
