set(kit ${PROJECT_SOURCE_DIR}/tools/kit)
add_library(keel_hold STATIC ${kit}/hold.c)
target_include_directories(keel_hold PUBLIC ${kit})
target_link_libraries(keel_hold PRIVATE keel_core)
target_compile_options(keel_hold PRIVATE -O2 -fomit-frame-pointer -fno-sanitize=all -fno-lto)
if(KEEL_SANITIZE)
  return()
endif()

# A switch that exits with 0 must fail a test.
add_executable(test-ctx-early-exit early_exit.c ../state.c ../pair.c)
target_link_libraries(test-ctx-early-exit PRIVATE keel_ctx keel_hold keel_criterion m)
target_link_options(test-ctx-early-exit PRIVATE -Wl,--wrap=park)
add_test(NAME ctx-early-exit-fails COMMAND test-ctx-early-exit)
set_tests_properties(ctx-early-exit-fails PROPERTIES PASS_REGULAR_EXPRESSION
                     "(^|\n)0 passed, [1-9][0-9]* failed;Passing: 0 . Failing: [1-9]")

# The builds below use Criterion's stand-in on the host too, so that one command serves every target.
add_library(keel_ctx_runner STATIC ${PROJECT_SOURCE_DIR}/tests/criterion/runner.c)
target_include_directories(keel_ctx_runner SYSTEM PUBLIC ${PROJECT_SOURCE_DIR}/tests/criterion/include)

# An inline switch is only as right as the compiler's treatment of it. So each compiler builds the
# tests of a thread's state, together with the library's switches, in each mode.
separate_arguments(flags UNIX_COMMAND "${CMAKE_C_FLAGS} ${CMAKE_EXE_LINKER_FLAGS}")
execute_process(COMMAND ${CMAKE_C_COMPILER} -dumpmachine OUTPUT_VARIABLE triple
                OUTPUT_STRIP_TRAILING_WHITESPACE)
set(gcc gcc)
if(CMAKE_CROSSCOMPILING)
  set(gcc ${CMAKE_C_COMPILER})
endif()
# A toolchain file sets KEEL_CLANG_OPTIONS if Clang's defaults are not GCC's.
set(clang clang --target=${triple} -fno-crash-diagnostics ${KEEL_CLANG_OPTIONS})
set(O0 -O0)
set(O2 -O2)
set(lto -O2 -flto)
set(clang_lto ${KEEL_CLANG_LTO_OPTIONS})

set(ctx ${PROJECT_SOURCE_DIR}/ctx)
set(tests ${PROJECT_SOURCE_DIR}/tests)
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
foreach(compiler gcc clang)
  foreach(mode O0 O2 lto)
    set(name ctx-${compiler}-${mode})
    add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/build_and_run.sh
      ${CMAKE_CURRENT_BINARY_DIR}/${name} "${emulator}" ${${compiler}} ${${mode}} ${flags}
      ${${compiler}_${mode}}
      ${KEEL_SWITCH_TEST_OPTIONS} -fPIC -D_GNU_SOURCE ${KEEL_CTX_INCLUDES} -I${tests}/criterion/include
      -I${kit}
      ${tests}/ctx/state.c ${tests}/ctx/switch.c ${tests}/ctx/pair.c ${tests}/ctx/moving.c
      ${ctx}/ctx.c ${ctx}/fiber_switch.c ${ctx}/pool.c ${ctx}/stack.c
      $<TARGET_FILE:keel_hold> $<TARGET_FILE:keel_ctx_runner> ${KEEL_CTX_LIBRARIES})
    set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "${KEEL_CLOSING_COUNT}")
    if(emulator)
      set_tests_properties(${name} PROPERTIES ENVIRONMENT KEEL_EMULATOR=${emulator})
    endif()
  endforeach()
endforeach()
