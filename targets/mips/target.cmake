set(here ${CMAKE_CURRENT_LIST_DIR})

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(mipsel|mips|mips64el)$")
  set(KEEL_HOST_TARGET ${CMAKE_SYSTEM_PROCESSOR})
  set(KEEL_HOST_DIR ${here})
  set(KEEL_HOST_SOURCES ${here}/host.c ${here}/machine.c)
endif()
