set(here ${CMAKE_CURRENT_LIST_DIR})

list(APPEND KEEL_TARGETS x86_64)
set(KEEL_SOURCES_x86_64 ${here}/abi.c ${here}/control.c ${here}/encode.c ${here}/float.c
                        ${here}/integer.c ${here}/target.c)
set(KEEL_MACHINE_x86_64 ${here}/machine.c)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  set(KEEL_HOST_TARGET x86_64)
  set(KEEL_HOST_DIR ${here})
  set(KEEL_HOST_SOURCES ${here}/host.c ${here}/machine.c)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^i[36]86$")
  set(KEEL_HOST_DIR ${here}/i386)
  set(KEEL_HOST_SOURCES ${here}/host.c ${here}/machine.c)
endif()
