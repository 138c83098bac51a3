add_subdirectory(encoding)
if(KEEL_HOST_TARGET STREQUAL "arm")
  add_subdirectory(running)
endif()
