# The kit must fail each mistake at the right stage and blame the right thing. Where a mistake first
# shows depends on the machine, so these are for one host.
if(CMAKE_CROSSCOMPILING OR NOT KEEL_HOST_TARGET STREQUAL "x86_64" OR KEEL_SANITIZE OR KEEL_UCONTEXT)
  return()
endif()

add_library(keel_mistakes OBJECT data.c hooks.c main.c rules.c)
target_compile_definitions(keel_mistakes PRIVATE KIT_CASES="${PROJECT_SOURCE_DIR}/tests/conformance")
target_link_libraries(keel_mistakes PUBLIC keel_kit)
target_link_options(keel_mistakes PUBLIC
                    LINKER:--wrap=keel_host_frames,--wrap=keel_host_find_register)
add_executable(keel-planted)
target_link_libraries(keel-planted PRIVATE keel_mistakes)

add_test(NAME planted/none COMMAND keel-planted x86_64 none)
foreach(lack unfinished ucontext)
  add_test(NAME planted/${lack} COMMAND sh -c [[
    report=$("$0" x86_64 "$1") && exit 1
    echo "$report" | grep -q 'is not whole' && echo "$report" | grep -q ' 0 failed, 0 skipped$'
    ]] $<TARGET_FILE:keel-planted> ${lack})
endforeach()

function(expect_verdict name stage fault program)
  add_test(NAME planted/${name}
    COMMAND ${CMAKE_COMMAND} "-DCOMMAND=$<TARGET_FILE:${program}>;${ARGN}" -DSTAGE=${stage}
            -DFAULT=${fault} -P ${CMAKE_CURRENT_SOURCE_DIR}/verdict.cmake)
endfunction()

# Every stage before `stage` must pass.
function(plant name stage fault)
  expect_verdict(${name} ${stage} "${fault}" keel-planted x86_64 ${name} ${ARGN})
endfunction()

# For what x86 does not have. Simulators are slow, so only that stage runs, with and without it.
function(plant_in port name stage fault)
  expect_verdict(${name} ${stage} "${fault}" keel-planted ${port} ${name} --stage ${stage} --seconds 1)
  if(NOT TEST planted/none/${port}/${stage})
    add_test(NAME planted/none/${port}/${stage} COMMAND keel-planted ${port} none --stage ${stage})
  endif()
endfunction()

# The switch is inline, so each of these has the kit's use of it compiled with an edited header.
set(switch_header ${KEEL_HOST_DIR}/switch.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${switch_header})
function(plant_in_switch name pattern replacement)
  file(READ ${switch_header} text)
  string(REGEX REPLACE "${pattern}" "${replacement}" text "${text}")
  file(CONFIGURE OUTPUT ${name}/keel/host_switch.h CONTENT "${text}" @ONLY)
  add_executable(planted-${name} ${PROJECT_SOURCE_DIR}/tools/kit/switch.c)
  target_include_directories(planted-${name} BEFORE PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name})
  target_compile_options(planted-${name} PRIVATE -O2)
  target_link_libraries(planted-${name} PRIVATE keel_mistakes)
  expect_verdict(${name} first-switch keel_host_switch planted-${name} x86_64 none)
endfunction()

plant(allocatable_scratch descriptor "classes.0..scratch")
plant(pin_is_an_argument descriptor "KEEL_CONV_C..args")
plant(overlapping_areas address-map "io_area")

plant_in_switch(switch_drops_a_register "\"r13\"," "")
plant_in_switch(switch_drops_the_rounding_mode "\"ldmxcsr[^\"]*\"" "")
plant_in_switch(switch_misaligns_the_helper "\"call +\\*" "\"push %%rax; call *")
plant_in_switch(switch_exits_with_0 "\"call +\\*" "\"mov $231, %%eax; xor %%edi, %%edi; syscall; call *")

plant(constant_extends_sign constant "`constant`")
plant(callee_saved_left_out entry "preserved")
plant(arguments_out_of_order entry "args")
plant(misaligned_stack entry "`lay_out_frame`")
plant(wrong_frame_depth entry "`lay_out_frame`")

plant(logical_for_arithmetic_shift arithmetic "`sshr` on i32")
plant(widening_without_sign arithmetic "`s_to_i64`")
plant(truncated_immediate arithmetic "`and` on i64, with an immediate")
plant(overwritten_operand arithmetic "`sub` on i64")
plant(undeclared_clobber arithmetic "`mul` on i32")
plant(missing_rule arithmetic "`xor`")
plant(compare_ignores_sign arithmetic "`compare`")
plant(crashing_select arithmetic "`select`")

plant(load_without_sign memory "`load_s16` on i64")
plant(truncated_offset memory "`store16` on i32")
plant(store_clobbers_scratch memory "`store`")

plant(swapped_condition branches "`branch`")
plant(jump_clobbers_scratch branches "`jump`")
plant(endless_jump_table branches "`jump_table`" --seconds 1)
plant(label_address_in_wrong_register calls "`label_address`")
plant(call_ends_late calls "`call`")
plant(wrong_return_depth calls "return_depth")
plant(tail_call_drops_arguments calls "`tail_call`")

plant_in(i860 short_branch_reach pools "fixup_kinds")
plant_in(i860 long_branch_reach pools "fixup_kinds...\\.reach")
plant_in(i860 call_reach pools "reloc_kinds...\\.reach")
if(KEEL_UNICORN AND UNICORN_FOUND)
  plant_in(arm pool_reach pools "reach of the fixup that `constant`")
endif()

plant(caller_saved_taken_as_kept floating-point "preserved")
plant(wrong_rounding floating-point "`floor` on f64")
plant(branch_ignores_nans floating-point "`branch`")
plant(unnoted_trap floating-point "`store` on f64")
plant(narrow_register_field floating-point "`add` on f64")
plant(trap_loses_its_cause traps "`trap`")
plant(frame_skips_its_probes traps "`enter`")
plant(short_spill_offset pressure "`mul` on f64, with an operand in memory")
plant(overflow_of_wrong_width overflow "`branch`")
plant(atomic_of_wrong_width atomics "`atomic`")
plant(atomic_loses_its_value atomics "`atomic`")
plant(address_keeps_sp exits "`address`, into sp")
plant(label_address_falls_short exits "`label_address`")
plant(unrecorded_site patching "`patchable_word`")
plant_in(i860 half_patched_site patching "`apply`")
plant(distant_call_ends_late stack-maps "`call`")
plant(struct_floats_as_integers structs "classify")
plant(wrong_dwarf_number backtraces "frames.c")
plant(wrong_register_in_context signals "keel_host_find_register")
