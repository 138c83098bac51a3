pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)

# The engine is a library of its own, so that tests can call it.
add_library(keel_wasm_engine STATIC
            compile.c control.c decode.c extent.c instance.c layout.c operands.c reader.c skim.c
            snapshot.c state.c store.c translate.c types.c wasi.c)
target_include_directories(keel_wasm_engine INTERFACE .)
target_link_libraries(keel_wasm_engine PUBLIC Keel::keel)

add_executable(keel-wasm commands.c main.c spec.c spectest.c)
target_link_libraries(keel-wasm PRIVATE keel_wasm_engine Keel::unicorn PkgConfig::JANSSON)
