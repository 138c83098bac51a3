keel_test(test-portable Keel::keel)

# It shares the support of the loader's tests.
foreach(name support sample kernel forge)
  target_sources(test-portable PRIVATE ../loader/${name}.c)
endforeach()
target_include_directories(test-portable PRIVATE ../loader ${PROJECT_SOURCE_DIR}/loader)
target_link_options(test-portable PRIVATE $<TARGET_PROPERTY:test-loader,LINK_OPTIONS>)
target_compile_definitions(test-portable PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")

add_executable(keel-traveller program/main.c traveller.c)
target_include_directories(keel-traveller PRIVATE .)
target_link_libraries(keel-traveller PRIVATE Keel::keel)

# The image sets out from the build that this one is compared with, if there is one.
set(home $<TARGET_FILE_DIR:keel>)
if(KEEL_SAME_BYTES_AS)
  cmake_path(GET KEEL_SAME_BYTES_AS PARENT_PATH home)
endif()
if(KEEL_SAME_BYTES_AS OR NOT CMAKE_CROSSCOMPILING)
  add_test(NAME an_image_travels COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/travel.sh ${home}
           $<TARGET_FILE_DIR:keel> ${CMAKE_CROSSCOMPILING_EMULATOR})
endif()
