# SPARC has no Debian kernel, so a freestanding program runs on the LEON3 board. That is a true V8,
# whose window traps the program handles itself.
set(code_address 0x40100000)

add_executable(leon3-generate generate.c)
target_compile_definitions(leon3-generate PRIVATE CODE_ADDRESS=${code_address})
target_link_libraries(leon3-generate PRIVATE Keel::keel)
add_custom_command(OUTPUT generated.S DEPENDS leon3-generate program.kir
  COMMAND leon3-generate < ${CMAKE_CURRENT_SOURCE_DIR}/program.kir > generated.S)

add_executable(leon3-board start.S board.c generated.S ${PROJECT_SOURCE_DIR}/ctx/make.c
               ${KEEL_HOST_DIR}/switch.c ${KEEL_HOST_DIR}/switch_stubs.S)
set_target_properties(leon3-board PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_include_directories(leon3-board PRIVATE $<TARGET_PROPERTY:keel_ctx,INCLUDE_DIRECTORIES>)
target_compile_options(leon3-board PRIVATE -mcpu=v8 -fno-pic -fno-stack-protector)
target_link_options(leon3-board PRIVATE -nostdlib -no-pie LINKER:--build-id=none,-N
  LINKER:-Ttext=0x40000000,--section-start=.generated=${code_address},--no-warn-rwx-segments)

add_test(NAME leon3-board
  COMMAND sh -c "exec timeout 60 qemu-system-sparc -M leon3_generic -nic none -display none \
    -monitor none -serial stdio -no-reboot -kernel '$<TARGET_FILE:leon3-board>' </dev/null")
set_tests_properties(leon3-board PROPERTIES PASS_REGULAR_EXPRESSION "${KEEL_CLOSING_COUNT}")
