set(here ${CMAKE_CURRENT_LIST_DIR})

# The emitters are compiled once for each width; encode.h says how.
foreach(bits 64 32)
  set(name sparc${bits})
  add_library(keel_${name} OBJECT ${here}/abi.c ${here}/aggregates.c
    ${here}/atomic.c ${here}/control.c ${here}/float.c
                                  ${here}/integer.c ${here}/memory.c ${here}/slots.c
                                  ${here}/target.c ${here}/unaligned.c ${here}/word.c)
  target_compile_definitions(keel_${name} PRIVATE SPARC_BITS=${bits})
  target_include_directories(keel_${name} PRIVATE ${here}/../include)
  target_link_libraries(keel_${name} PRIVATE keel_codegen)
  target_compile_options(keel_${name} PRIVATE $<TARGET_PROPERTY:keel_codegen,COMPILE_OPTIONS>)

  list(APPEND KEEL_TARGETS ${name})
  set(KEEL_SOURCES_${name} $<TARGET_OBJECTS:keel_${name}>)
  set(KEEL_MACHINE_${name} ${here}/machine.c)
endforeach()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^sparc")
  math(EXPR bits "8 * ${CMAKE_SIZEOF_VOID_P}")
  set(KEEL_HOST_TARGET sparc${bits})
  set(KEEL_HOST_DIR ${here})
  set(KEEL_HOST_SOURCES ${here}/host.c ${here}/machine.c)
  set(KEEL_HOST_FRAMES ${here}/frames.c)
endif()
