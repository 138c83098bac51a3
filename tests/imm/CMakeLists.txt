keel_test(test-imm keel_targets)

add_test(NAME imm/command COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/command.sh
                                  ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:keel>)

if(NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(outside)
endif()
