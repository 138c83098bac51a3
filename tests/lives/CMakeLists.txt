# These only compile, so one host is enough.
if(NOT CMAKE_CROSSCOMPILING)
  keel_test(test-lives keel_runner)
endif()
