set(here ${CMAKE_CURRENT_LIST_DIR})

# The emitters are compiled once for each port; variant.h says how.
macro(keel_mips_port name bits is_big)
  add_library(keel_${name} OBJECT ${here}/abi.c ${here}/aggregates.c
    ${here}/atomic.c ${here}/control.c ${here}/float.c
                                  ${here}/integer.c ${here}/memory.c ${here}/slots.c
                                  ${here}/target.c ${here}/word.c)
  target_compile_definitions(keel_${name} PRIVATE MIPS_BITS=${bits} MIPS_IS_BIG=${is_big})
  target_include_directories(keel_${name} PRIVATE ${here}/../include)
  target_link_libraries(keel_${name} PRIVATE keel_codegen)
  target_compile_options(keel_${name} PRIVATE $<TARGET_PROPERTY:keel_codegen,COMPILE_OPTIONS>)

  list(APPEND KEEL_TARGETS ${name})
  set(KEEL_SOURCES_${name} $<TARGET_OBJECTS:keel_${name}>)
  set(KEEL_MACHINE_${name} ${here}/machine.c)
endmacro()

keel_mips_port(mipsel 32 0)
keel_mips_port(mips 32 1)
keel_mips_port(mips64el 64 0)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(mipsel|mips|mips64el)$")
  set(KEEL_HOST_TARGET ${CMAKE_SYSTEM_PROCESSOR})
  set(KEEL_HOST_DIR ${here})
  set(KEEL_HOST_SOURCES ${here}/host.c ${here}/machine.c)
  set(KEEL_HOST_FRAMES ${here}/frames.c)
endif()
