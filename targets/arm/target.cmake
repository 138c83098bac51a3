set(here ${CMAKE_CURRENT_LIST_DIR})

list(APPEND KEEL_TARGETS arm)
set(KEEL_SOURCES_arm ${here}/abi.c ${here}/aggregates.c
    ${here}/atomic.c ${here}/control.c ${here}/float.c
                     ${here}/integer.c ${here}/memory.c ${here}/target.c ${here}/word.c)
set(KEEL_MACHINE_arm ${here}/machine.c)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "arm")
  set(KEEL_HOST_TARGET arm)
  set(KEEL_HOST_DIR ${here})
  set(KEEL_HOST_SOURCES ${here}/host.c ${here}/machine.c)
  set(KEEL_HOST_FRAMES ${here}/exidx.c ${here}/frames.c)
endif()
