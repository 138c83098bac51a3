# What a static link holds depends on nothing in the machine. A sanitizer hides the options' tier.
if(CMAKE_CROSSCOMPILING OR KEEL_SANITIZE OR NOT KEEL_HOST_TARGET)
  return()
endif()

add_executable(only-fast only_fast.c)
target_link_libraries(only-fast PRIVATE keel_codegen keel_targets)
target_compile_options(only-fast PRIVATE -O2)
add_test(NAME lean/fast-links-no-optimiser
         COMMAND sh -c "$0 && ${CMAKE_NM} $0 > symbols && grep -q keel_fast_compile symbols && ! grep keel_opt_ symbols"
                 $<TARGET_FILE:only-fast>)
