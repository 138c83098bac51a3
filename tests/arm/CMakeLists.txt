add_subdirectory(encoding)
if(KEEL_HOST_TARGET STREQUAL "arm")
  add_subdirectory(running)
endif()

# For word_forms.sh, and for ../ctx/count/switches.sh.
if(NOT CMAKE_CROSSCOMPILING AND NOT KEEL_SANITIZE)
  add_library(count-generated MODULE count_generated.c)
endif()
