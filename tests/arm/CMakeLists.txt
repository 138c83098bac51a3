if(NOT "arm" IN_LIST KEEL_TARGETS)
  return()
endif()

add_subdirectory(encoding)
if(KEEL_HOST_TARGET STREQUAL "arm")
  add_subdirectory(running)
endif()
