if(KEEL_SANITIZE OR KEEL_SWITCH_DIR MATCHES "/ucontext$")
  return()
endif()

function(protection_test claim option)
  add_test(NAME ctx-protection COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/protection.sh
    ${CMAKE_CURRENT_BINARY_DIR}/pads ${claim} "${CMAKE_CROSSCOMPILING_EMULATOR}"
    ${CMAKE_C_COMPILER} ${option} ${KEEL_CTX_INCLUDES} -I${PROJECT_SOURCE_DIR}/ctx
    ${CMAKE_CURRENT_SOURCE_DIR}/pads.c ${PROJECT_SOURCE_DIR}/ctx/ctx.c
    ${PROJECT_SOURCE_DIR}/ctx/make.c ${KEEL_SWITCH_DIR}/switch.c ${KEEL_SWITCH_DIR}/switch_stubs.S)
endfunction()

if(KEEL_SWITCH_DIR MATCHES "/(x86|i386)$")
  protection_test(IBT -fcf-protection=full)
elseif(KEEL_SWITCH_DIR MATCHES "/aarch64$")
  protection_test("BTI, PAC" -mbranch-protection=standard)
endif()

if(CMAKE_CROSSCOMPILING)
  return()
endif()

# Only the program is built with the sanitizer, as when Keel comes from a package.
function(watch_test tool)
  add_executable(ctx-subject-${tool} subject.c)
  target_compile_options(ctx-subject-${tool} PRIVATE -g ${ARGN})
  target_link_libraries(ctx-subject-${tool} PRIVATE keel_ctx ${ARGN})
  add_test(NAME ctx-under-${tool}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/watch.sh ${tool} $<TARGET_FILE:ctx-subject-${tool}>)
endfunction()

watch_test(asan -fsanitize=address)
watch_test(tsan -fsanitize=thread)
watch_test(valgrind)
watch_test(gdb)
