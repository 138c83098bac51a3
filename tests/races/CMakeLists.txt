if(KEEL_HOST_TARGET)
  keel_test(test-races keel_targets)
endif()
