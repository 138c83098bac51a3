add_subdirectory(encoding)
if(KEEL_HOST_TARGET MATCHES "^mips")
  add_subdirectory(running)
endif()
