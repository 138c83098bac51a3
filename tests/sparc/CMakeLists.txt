add_subdirectory(encoding)

if(NOT CMAKE_CROSSCOMPILING AND NOT KEEL_SANITIZE)
  add_test(NAME sparc/delay-slots
    COMMAND sh -c "${CMAKE_CURRENT_SOURCE_DIR}/delay_slots.sh $<TARGET_FILE:keel-wasm> programs/*.wasm"
    WORKING_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
