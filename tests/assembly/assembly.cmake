# Makes a test program that checks a port's code against the GNU assembler called `assembler`, which
# takes any options that follow. It is a program of the build machine, so a cross build leaves the
# tests out.
function(keel_assembly_test name assembler)
  if(CMAKE_CROSSCOMPILING)
    return()
  endif()
  find_program(KEEL_AS_FOR_${name} ${assembler} REQUIRED)
  keel_test(${name} keel_targets)
  target_sources(${name} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/expect.c)
  set(command ${KEEL_AS_FOR_${name}} ${ARGN})
  list(TRANSFORM command REPLACE ".+" "(char[]){\"\\0\"}")
  list(JOIN command "," command)
  target_compile_definitions(${name} PRIVATE "ASSEMBLER=${command}")
endfunction()
