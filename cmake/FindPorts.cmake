# Reads every port's target.cmake, and sets:
#
#   KEEL_TARGETS          the ports that KEEL_PORTS chooses
#   KEEL_HOST_TARGET      the one that makes this host's code, if there is one and it is finished
#   KEEL_HOST_DIR         the folder of the host's switch and host.cmake
#   KEEL_HOST_HAS_SWITCH  whether that switch is written
#   KEEL_HOST_SOURCES     the host's routines for core
#   KEEL_HOST_FRAMES      and its reader of frames, which may use the headers in KEEL_HOST_INCLUDE
include(${CMAKE_CURRENT_LIST_DIR}/Port.cmake)

file(GLOB descriptions CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/targets/*/target.cmake)
list(TRANSFORM KEEL_PORT_FOLDERS APPEND /target.cmake OUTPUT_VARIABLE outside)
set(KEEL_KNOWN_PORTS "")
foreach(description IN LISTS descriptions outside)
  include(${description})
endforeach()

set(host_port "")
foreach(port IN LISTS KEEL_KNOWN_PORTS)
  keel_port_is_host(${port} is_host)
  if(is_host AND NOT host_port)
    set(host_port ${port})
  endif()
endforeach()

set(KEEL_TARGETS "")
foreach(port IN LISTS KEEL_PORTS)
  if(port STREQUAL "all")
    list(APPEND KEEL_TARGETS ${KEEL_KNOWN_PORTS})
  elseif(port STREQUAL "host")
    list(APPEND KEEL_TARGETS ${host_port})
  elseif(port IN_LIST KEEL_KNOWN_PORTS)
    list(APPEND KEEL_TARGETS ${port})
  else()
    list(JOIN KEEL_KNOWN_PORTS ", " known)
    message(FATAL_ERROR "KEEL_PORTS: '${port}' is not all, host or one of ${known}")
  endif()
endforeach()
list(REMOVE_DUPLICATES KEEL_TARGETS)

if(host_port)
  set(folder ${KEEL_${host_port}_FOLDER})
  set(KEEL_HOST_DIR ${KEEL_${host_port}_HOST_FOLDER})
  set(KEEL_HOST_SOURCES ${folder}/host.c ${folder}/machine.c)
  set(KEEL_HOST_FRAMES ${KEEL_${host_port}_FRAMES})
  set(KEEL_HOST_INCLUDE ${folder}/include)
  if(NOT KEEL_${host_port}_UCONTEXT)
    set(KEEL_HOST_HAS_SWITCH TRUE)
  endif()
  if(host_port IN_LIST KEEL_TARGETS AND NOT KEEL_${host_port}_UNFINISHED)
    set(KEEL_HOST_TARGET ${host_port})
  endif()
else()
  message(STATUS "${CMAKE_SYSTEM_PROCESSOR} has no port: Keel will interpret, and use ucontext")
  set(KEEL_HOST_DIR ${PROJECT_SOURCE_DIR}/targets/portless)
  set(KEEL_HOST_SOURCES ${KEEL_HOST_DIR}/host.c)
  set(KEEL_HOST_FRAMES ${KEEL_HOST_DIR}/frames.c)
endif()
# An unfinished port may not read a signal's context yet, so the interpreter does without.
if(NOT host_port OR KEEL_${host_port}_UNFINISHED)
  add_compile_definitions(KEEL_HOST_PROCESSOR="${CMAKE_SYSTEM_PROCESSOR}")
endif()
include(${KEEL_HOST_DIR}/host.cmake OPTIONAL)
