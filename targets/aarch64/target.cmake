set(here ${CMAKE_CURRENT_LIST_DIR})

list(APPEND KEEL_TARGETS aarch64)
set(KEEL_SOURCES_aarch64 ${here}/abi.c ${here}/aggregates.c
    ${here}/atomic.c ${here}/control.c ${here}/float.c
                         ${here}/integer.c ${here}/memory.c ${here}/target.c)
set(KEEL_MACHINE_aarch64 ${here}/machine.c)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set(KEEL_HOST_TARGET aarch64)
  set(KEEL_HOST_DIR ${here})
  set(KEEL_HOST_SOURCES ${here}/host.c ${here}/machine.c)
  set(KEEL_HOST_FRAMES ${here}/frames.c)
endif()
