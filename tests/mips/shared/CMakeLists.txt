# This one program needs the dynamic loader, which an emulator finds beside the cross compiler.
string(REPLACE -static "" CMAKE_EXE_LINKER_FLAGS "${CMAKE_EXE_LINKER_FLAGS}")
add_library(mips-library MODULE library.c)
target_include_directories(mips-library PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
add_executable(test-mips-shared shared.c ../../asm/support.c)
add_dependencies(test-mips-shared mips-library)
target_include_directories(test-mips-shared PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(test-mips-shared PRIVATE LIBRARY="$<TARGET_FILE:mips-library>")
target_link_libraries(test-mips-shared PRIVATE Keel::keel keel_criterion ${CMAKE_DL_LIBS})
add_test(NAME test-mips-shared COMMAND test-mips-shared)
if(CMAKE_CROSSCOMPILING)
  set_tests_properties(test-mips-shared PROPERTIES ENVIRONMENT QEMU_LD_PREFIX=/usr/${KEEL_TRIPLET}
                       PASS_REGULAR_EXPRESSION "${KEEL_CLOSING_COUNT}")
endif()
