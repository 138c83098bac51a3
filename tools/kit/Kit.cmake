# Builds the conformance kit, in Keel's tree or beside a port that is kept outside it. The kit is
# compiled with the port, because it inlines the port's switch.
include_guard()

# Makes the library keel_kit and the program keel-kit, which finds its .kir files in `cases`.
function(keel_make_kit folder cases)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  list(REMOVE_ITEM sources ${folder}/main.c)
  add_library(keel_kit STATIC ${sources})
  target_include_directories(keel_kit PUBLIC ${folder})
  target_compile_definitions(keel_kit PUBLIC _GNU_SOURCE)
  target_link_libraries(keel_kit PUBLIC ${ARGN} m)
  target_compile_options(keel_kit PRIVATE -funwind-tables)
  # Only then does the compiler keep values in every register that it may, and rely on the ABI.
  set_source_files_properties(${folder}/hold.c ${folder}/structs.c ${folder}/switch.c PROPERTIES
                              COMPILE_OPTIONS "-O2;-fomit-frame-pointer;-fno-sanitize=all")

  foreach(flag UNFINISHED UCONTEXT)
    set(${flag} " ")
    foreach(port IN LISTS KEEL_KNOWN_PORTS)
      if(KEEL_${port}_${flag} OR KEEL_${flag})
        string(APPEND ${flag} "${port} ")
      endif()
    endforeach()
  endforeach()
  string(REGEX REPLACE "objdump$" "" tool_prefix "${CMAKE_OBJDUMP}")
  add_executable(keel-kit ${folder}/main.c)
  target_link_libraries(keel-kit PRIVATE keel_kit)
  target_compile_definitions(keel-kit PRIVATE KIT_CASES="${cases}" KIT_TOOL_PREFIX="${tool_prefix}"
                             KIT_UNFINISHED="${UNFINISHED}" KIT_UCONTEXT="${UCONTEXT}")

  # For `port-wizard check`: how to run it, a word on each line.
  set(command ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:keel-kit>)
  list(JOIN command "\n" lines)
  file(GENERATE OUTPUT ${CMAKE_BINARY_DIR}/keel-kit.command CONTENT "${lines}\n")
endfunction()

# For the port `name`, whose library is keel_<name>, against an installed Keel.
function(keel_port_kit name)
  set(folder ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/kit)
  keel_make_kit(${folder} ${folder}/cases keel_${name} Keel::keel Keel::unicorn)
  target_compile_definitions(keel-kit PRIVATE KIT_OUTSIDE_PORT=keel_target_${name})
  set_target_properties(keel_kit keel-kit PROPERTIES EXCLUDE_FROM_ALL TRUE)
endfunction()
