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
# switch.c, switch_stubs.S, imm.c and include/. A host.cmake sets what the C compiler must be told.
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
