set(here ${CMAKE_CURRENT_LIST_DIR})

# The emitters are compiled once for each width; width.h says how.
macro(keel_x86_port name bits)
  add_library(keel_${name} OBJECT ${here}/${name}.c ${here}/abi.c ${here}/aggregates.c
    ${here}/address.c ${here}/atomic.c
                                  ${here}/control.c ${here}/float.c ${here}/integer.c)
  target_compile_definitions(keel_${name} PRIVATE X86_BITS=${bits})
  target_include_directories(keel_${name} PRIVATE ${here}/../include)
  target_link_libraries(keel_${name} PRIVATE keel_codegen)
  target_compile_options(keel_${name} PRIVATE $<TARGET_PROPERTY:keel_codegen,COMPILE_OPTIONS>)

  list(APPEND KEEL_TARGETS ${name})
  set(KEEL_SOURCES_${name} $<TARGET_OBJECTS:keel_${name}> ${here}/resolve.c ${here}/tables.c)
  set(KEEL_MACHINE_${name} ${here}/machine.c)
endmacro()

keel_x86_port(x86_64 64)
keel_x86_port(i386 32)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  set(KEEL_HOST_TARGET x86_64)
  set(KEEL_HOST_DIR ${here})
  set(KEEL_WIDE_FLAGS -mavx2)
  set(KEEL_HOST_SOURCES ${here}/host.c ${here}/machine.c)
  set(KEEL_HOST_FRAMES ${here}/frames.c)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^i[36]86$")
  set(KEEL_HOST_TARGET i386)
  set(KEEL_HOST_DIR ${here}/i386)
  set(KEEL_HOST_SOURCES ${here}/host.c ${here}/machine.c)
  set(KEEL_HOST_FRAMES ${here}/frames.c)
endif()
