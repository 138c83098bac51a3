# How a port describes itself to the build. Its target.cmake calls, once for each variant:
#
#   keel_port(NAME
#     BACK_END files...          the emitters, compiled for this variant
#     [DEFINITIONS macros...]    what tells the variants apart
#     [SHARED files...]          compiled once for all the variants
#     [SIMULATOR files...]       an engine, for a machine that nothing else can run
#     [PROCESSOR regex]          the values of CMAKE_SYSTEM_PROCESSOR for which it is the host
#     [FRAMES files...]          the host's reader of frames, if that is more than frames.c
#     [HOST_FOLDER folder]       where this variant's switch and host.cmake are
#     [UCONTEXT]                 its switch is not written yet, so the host uses ucontext
#     [UNFINISHED])              its back end is not whole, so the host interprets
#
# The other files have fixed names: machine.c, and where they apply host.c, frames.c, switch.h,
# switch.c, switch_stubs.S, imm.c, imm_text.c, disassemble.c, unicorn.c and include/. A host.cmake
# sets what the C compiler must be told.
include_guard()

# Appends to KEEL_KNOWN_PORTS, and sets KEEL_<name>_FOLDER and KEEL_<name>_<keyword>.
function(keel_port name)
  set(options UCONTEXT UNFINISHED)
  set(file_lists BACK_END SHARED SIMULATOR FRAMES)
  cmake_parse_arguments(PARSE_ARGV 1 arg "${options}" "PROCESSOR;HOST_FOLDER"
                        "${file_lists};DEFINITIONS")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "keel_port: '${arg_UNPARSED_ARGUMENTS}' is not a keyword")
  elseif(name IN_LIST KEEL_KNOWN_PORTS)
    message(FATAL_ERROR "keel_port: ${KEEL_${name}_FOLDER} already has a port called ${name}")
  endif()

  set(arg_FOLDER ${CMAKE_CURRENT_LIST_DIR})
  if(NOT arg_FRAMES)
    set(arg_FRAMES frames.c)
  endif()
  foreach(list IN LISTS file_lists)
    list(TRANSFORM arg_${list} PREPEND ${arg_FOLDER}/)
  endforeach()
  if(arg_HOST_FOLDER)
    string(PREPEND arg_HOST_FOLDER /)
  endif()
  string(PREPEND arg_HOST_FOLDER ${arg_FOLDER})

  foreach(keyword FOLDER HOST_FOLDER PROCESSOR DEFINITIONS ${options} ${file_lists})
    set(KEEL_${name}_${keyword} "${arg_${keyword}}" PARENT_SCOPE)
  endforeach()
  set(KEEL_KNOWN_PORTS ${KEEL_KNOWN_PORTS} ${name} PARENT_SCOPE)
endfunction()

# Sets `result` to whether the programs being built run on the port's machine.
function(keel_port_is_host name result)
  if(KEEL_${name}_PROCESSOR AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(${KEEL_${name}_PROCESSOR})$")
    set(${result} TRUE PARENT_SCOPE)
  else()
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

# Makes the library keel_<name>, of a port that is built against an installed Keel. On the port's own
# machine, its host routines and its switch take the place of those in libkeel.a.
function(keel_port_library name)
  set(library keel_${name})
  set(folder ${KEEL_${name}_FOLDER})
  file(GLOB sources ${folder}/machine.c ${folder}/imm.c ${folder}/register.c)
  add_library(${library} STATIC ${sources} ${KEEL_${name}_BACK_END} ${KEEL_${name}_SHARED})
  set_target_properties(${library} PROPERTIES C_STANDARD 11 POSITION_INDEPENDENT_CODE TRUE)
  target_include_directories(${library} PUBLIC ${folder}/include)
  target_link_libraries(${library} PUBLIC Keel::keel)
  target_compile_definitions(${library} PRIVATE _GNU_SOURCE ${KEEL_${name}_DEFINITIONS}
    KEEL_PORT_STATE=$<IF:$<BOOL:${KEEL_${name}_UNFINISHED}>,KEEL_PORT_UNFINISHED,KEEL_PORT_FINISHED>)
  keel_port_is_host(${name} is_host)
  if(NOT is_host)
    return()
  endif()

  # Often only libkeel.a needs these, and the linker comes to that later.
  target_sources(${library} PRIVATE ${folder}/host.c ${KEEL_${name}_FRAMES})
  target_link_options(${library} INTERFACE LINKER:-u,keel_host_machine,-u,keel_host_frames)
  if(NOT KEEL_${name}_UCONTEXT)
    set(host ${KEEL_${name}_HOST_FOLDER})
    configure_file(${host}/switch.h ${name}/keel/host_switch.h COPYONLY)
    target_include_directories(${library} PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/${name})
    target_sources(${library} PRIVATE ${host}/switch.c ${host}/switch_stubs.S
                                      ${folder}/switch_exports.c)
    target_link_options(${library} INTERFACE LINKER:-u,keel_host_switch,-u,keel_host_first_frame)
  endif()
endfunction()
