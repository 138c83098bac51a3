if(KEEL_HOST_TARGET STREQUAL "i386")
  add_subdirectory(i386_abi)
endif()

# The other tests start objdump, a program of the build machine, so a cross build omits them.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

# With the options of a system that turns control-flow protection on, an object claims it, but not
# one of the modules that run generated code.
if(KEEL_HOST_DIR MATCHES "/(x86|i386)$")
  foreach(module codegen loader)
    add_test(NAME x86/${module}-claims-no-protection COMMAND_EXPAND_LISTS
             COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/unmarked.sh ${CMAKE_C_COMPILER}
                     $<TARGET_PROPERTY:keel_${module},COMPILE_OPTIONS>)
  endforeach()
endif()

find_program(KEEL_X86_OBJDUMP NAMES x86_64-linux-gnu-objdump objdump REQUIRED)

# Like the port, the tests are compiled once for each width.
function(test_width name bits)
  if(NOT name IN_LIST KEEL_TARGETS)
    return()
  endif()
  keel_test(test-${name} keel_targets)
  target_compile_definitions(test-${name} PRIVATE OBJDUMP="${KEEL_X86_OBJDUMP}" X86_BITS=${bits})
  target_include_directories(test-${name} PRIVATE ${PROJECT_SOURCE_DIR}/targets)
endfunction()

test_width(x86_64 64)
test_width(i386 32)
