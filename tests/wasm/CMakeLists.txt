find_program(KEEL_WAT2WASM wat2wasm REQUIRED)
find_program(KEEL_WAST2JSON wast2json REQUIRED)
set(KEEL_WASM_SPEC ${PROJECT_SOURCE_DIR}/../shared/wasm-spec CACHE PATH
    "The WebAssembly 2.0 core tests, as .wast files; skipped if there are none")

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(keel_wasm ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:keel-wasm>)

# Test scripts run in each way that code is generated.
set(way_interp --tier interp)
set(way_interp-checks --tier interp --bounds checks)
set(way_fast --tier fast)
set(way_fast-plain --tier fast --features none)
set(way_fast-checks --tier fast --bounds checks)
set(way_opt --tier opt)
set(way_opt-checks --tier opt --bounds checks)
set(ways interp fast fast-plain opt)
# A 32-bit host checks each access in any case.
if(CMAKE_SIZEOF_VOID_P EQUAL 8)
  list(APPEND ways interp-checks fast-checks opt-checks)
endif()
keel_keep_runnable(ways)
if(NOT CMAKE_CROSSCOMPILING AND i860 IN_LIST KEEL_TARGETS)
  foreach(tier fast opt)
    set(way_i860-${tier} --target i860 --tier ${tier})
    list(APPEND ways i860-${tier})
  endforeach()
endif()
foreach(way IN LISTS ways)
  # qemu-user translates keel-wasm anew for each process, but keeps 48 MB for every memory with
  # guards that a process ever had.
  set(batch 1000)
  if(CMAKE_CROSSCOMPILING AND CMAKE_SIZEOF_VOID_P EQUAL 8 AND NOT way MATCHES checks)
    set(batch 1)
  endif()
  add_test(NAME wasm-spec-${way}
    COMMAND ${here}/scripts.sh ${KEEL_WASM_SPEC} "26058 passed, 0 failed, 567 skipped" ${batch}
            ${keel_wasm} spec ${way_${way}})
  set_tests_properties(wasm-spec-${way} PROPERTIES SKIP_RETURN_CODE 77)
  # qemu-user puts a small mapping at the start of the last one freed, which leaves a gap too
  # short for the next. So the large block that malloc maps for each module uses up the space.
  if(CMAKE_CROSSCOMPILING AND CMAKE_SIZEOF_VOID_P EQUAL 4)
    set_tests_properties(wasm-spec-${way} PROPERTIES ENVIRONMENT MALLOC_MMAP_MAX_=0)
  endif()
  add_test(NAME wasm-scripts-${way}
    COMMAND ${here}/scripts.sh ${here}/scripts "[1-9][0-9]* passed, 0 failed, 0 skipped" ${batch}
            ${keel_wasm} spec ${way_${way}})
endforeach()

file(GLOB texts CONFIGURE_DEPENDS modules/*.wat)
foreach(text IN LISTS texts)
  cmake_path(GET text STEM name)
  add_custom_command(OUTPUT ${name}.wasm DEPENDS ${text} VERBATIM
                     COMMAND ${KEEL_WAT2WASM} --debug-names ${text} -o ${name}.wasm)
  list(APPEND modules ${name}.wasm)
endforeach()
add_custom_target(wasm-modules ALL DEPENDS ${modules})

set(tiers interp fast opt)
keel_keep_runnable(tiers)
list(JOIN tiers " " tiers)
set(targets "")
foreach(target IN LISTS KEEL_TARGETS)
  if(NOT KEEL_${target}_UNFINISHED)
    string(APPEND targets " ${target}")
  endif()
endforeach()

# Each function of commands.sh whose name starts with test_ is a test.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS commands.sh)
file(STRINGS commands.sh functions REGEX "^test_")
foreach(function IN LISTS functions)
  string(REGEX REPLACE "^test_([a-z_]+).*" "\\1" name ${function})
  add_test(NAME wasm-${name}
           COMMAND ${here}/commands.sh ${name} ${CMAKE_CURRENT_BINARY_DIR} ${keel_wasm})
  set_tests_properties(wasm-${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
                       "KEEL_TIERS=${tiers};KEEL_TARGETS=${targets}")
endforeach()

keel_test(test-wasm keel_wasm_engine)
target_compile_definitions(test-wasm PRIVATE MODULES="${CMAKE_CURRENT_BINARY_DIR}"
                           IS_CROSS_BUILD=$<BOOL:${CMAKE_CROSSCOMPILING}>)
add_dependencies(test-wasm wasm-modules)
