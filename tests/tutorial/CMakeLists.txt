if(NOT TARGET tiny-run)
  return()
endif()

set(scripts page)
if(NOT CMAKE_CROSSCOMPILING)
  list(APPEND scripts language)
endif()
foreach(script IN LISTS scripts)
  add_test(NAME tutorial/${script}
           COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh $<TARGET_FILE_DIR:tiny-run>
                   ${CMAKE_CROSSCOMPILING_EMULATOR})
endforeach()
