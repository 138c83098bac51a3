if(NOT CMAKE_CROSSCOMPILING)
  add_test(NAME commands/first-use
           COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/first_use.sh $<TARGET_FILE:keel>)
  add_test(NAME commands/every-port
           COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/every_port.sh $<TARGET_FILE:keel>)
endif()
