# The limits do not depend on the machine, and reaching them takes hundreds of megabytes.
if(NOT CMAKE_CROSSCOMPILING AND NOT KEEL_SANITIZE)
  keel_test(test-ir-limits Keel::keel)
endif()
