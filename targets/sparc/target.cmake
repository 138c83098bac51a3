set(here ${CMAKE_CURRENT_LIST_DIR})

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^sparc")
  math(EXPR bits "8 * ${CMAKE_SIZEOF_VOID_P}")
  set(KEEL_HOST_TARGET sparc${bits})
  set(KEEL_HOST_DIR ${here})
  set(KEEL_HOST_SOURCES ${here}/host.c ${here}/machine.c)
endif()
