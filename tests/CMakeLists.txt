# How a run that is whole and sound ends. An emulator may exit with 0 having run nothing.
set(KEEL_CLOSING_COUNT "(^|\n)[1-9][0-9]* passed, 0 failed, [0-9]+ skipped\n$")

include(kernel/sweeps.cmake)
include(brief.cmake)

# Has the real kernel of a cross target run a program too. The arguments go through a shell.
function(keel_on_kernel program)
  if(program MATCHES "${KEEL_LONG_ON_KERNEL}")
    return()
  endif()
  list(JOIN ARGN " " arguments)
  set_property(GLOBAL APPEND_STRING PROPERTY KEEL_KERNEL_JOBS
               "'$<TARGET_FILE:${program}>' ${arguments}\n")
endfunction()

# Makes the Criterion program `name` from the .c files of the calling folder, links it with the
# libraries that follow, and registers it with CTest.
function(keel_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  add_executable(${name} ${sources})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE ${ARGN} keel_criterion)
  if(CMAKE_CROSSCOMPILING AND NOT name IN_LIST KEEL_SWEEP_PROGRAMS)
    set(filter --filter ${KEEL_USER_FILTER})
  endif()
  add_test(NAME ${name} COMMAND ${name} ${filter})
  if(CMAKE_CROSSCOMPILING)
    set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "${KEEL_CLOSING_COUNT}"
                         ENVIRONMENT KEEL_EMULATOR=${CMAKE_CROSSCOMPILING_EMULATOR})
    if(NOT name IN_LIST KEEL_SWEEP_PROGRAMS)
      list(JOIN KEEL_SWEEPS "|" sweeps)
      keel_on_kernel(${name} --filter "'!(${sweeps})'")
    endif()
  else()
    # Some tests expect to die of a signal, or to be refused memory, and ASan would report either.
    set_tests_properties(${name} PROPERTIES ENVIRONMENT
      "ASAN_OPTIONS=handle_segv=0:handle_sigbus=0:handle_sigfpe=0:allocator_may_return_null=1")
  endif()
endfunction()

set(left_out bench guided kernel leon3)
if(NOT KEEL_HOST_TARGET)
  # All that these test is the machine code of the host's port.
  list(APPEND left_out asm islands)
endif()

# Drops from a list of ways to run code those that need a port, if the host has none.
macro(keel_keep_runnable ways)
  if(NOT KEEL_HOST_TARGET)
    list(FILTER ${ways} INCLUDE REGEX "^interp")
  endif()
endmacro()

keel_add_folders(${CMAKE_CURRENT_SOURCE_DIR} EXCEPT ${left_out})
if(KEEL_HOST_TARGET STREQUAL "sparc32" AND CMAKE_CROSSCOMPILING AND NOT KEEL_UCONTEXT)
  add_subdirectory(leon3)
endif()
if(KEEL_BOARD)
  add_subdirectory(kernel)
endif()
if(KEEL_SANITIZE MATCHES fuzzer)
  add_subdirectory(guided)
endif()
if(KEEL_BENCH)
  add_subdirectory(bench)
endif()
