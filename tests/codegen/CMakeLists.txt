# These compile for every port and run nothing of the host's own, so one host is enough.
if(NOT CMAKE_CROSSCOMPILING)
  keel_test(test-codegen keel_runner)
endif()
