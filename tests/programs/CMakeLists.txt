# Real C programs, built to WebAssembly and natively. Under keel-wasm each must print what its
# native build prints. They land in programs/ as NAME.wasm, NAME.native and NAME.input, the standard
# input, which is also how keel-bench and the demo take them.

find_program(KEEL_WASM_CC clang REQUIRED)
# The build machine's own compiler, so that the reference stays the same in a cross build.
find_program(KEEL_NATIVE_CC gcc REQUIRED)

# They are slow to compile and the same for every target.
set(KEEL_PROGRAMS_FROM "" CACHE PATH "Another build's programs/ folder, to use and not compile")

set(out ${PROJECT_BINARY_DIR}/programs)
file(MAKE_DIRECTORY ${out})
add_custom_target(programs)
# WebAssembly has no fused multiply-add, so its twins must not use one.
set(native_options -O2 -DNDEBUG -w -ffp-contract=off)

# For against_gcc.sh, and for the other scripts that count instructions.
add_custom_target(programs-gcc)
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
file(WRITE ${out}/emulator.txt "${emulator}")
if(NOT CMAKE_CROSSCOMPILING AND NOT KEEL_SANITIZE)
  add_library(count-generated MODULE count_generated.c)
endif()

# Sets `sources` and `includes`, for the driver NAME.c and a library that may be empty.
macro(find_sources name library)
  set(sources ${CMAKE_CURRENT_SOURCE_DIR}/${name}.c ${library})
  # Debian's headers, searched after the compiler's own C library.
  set(includes -idirafter /usr/include)
  if(NOT "${library}" STREQUAL "")
    get_filename_component(folder ${library} DIRECTORY)
    list(APPEND includes -isystem ${folder})
  endif()
endmacro()

# Makes NAME.gcc for the build's own target, by way of NAME.o, which has none of the C library.
function(compile_for_target name library)
  find_sources(${name} "${library}")
  set(stem ${out}/${name})
  separate_arguments(cc UNIX_COMMAND "${CMAKE_C_COMPILER} ${CMAKE_C_FLAGS}")
  get_directory_property(machine_options COMPILE_OPTIONS)
  list(FILTER machine_options INCLUDE REGEX "^-m")
  list(APPEND cc ${machine_options})
  # Without this, stb's sprintf makes unaligned accesses, which only these machines are known to allow.
  if(name STREQUAL "lexer" AND NOT CMAKE_SYSTEM_PROCESSOR MATCHES "86|arm|aarch64")
    list(APPEND cc -DSTB_SPRINTF_NOUNALIGNED)
  endif()
  add_custom_command(OUTPUT ${stem}.gcc ${stem}.o DEPENDS ${sources} driver.h VERBATIM
    COMMAND ${cc} ${native_options} ${includes} -r ${sources} -o ${stem}.o
    COMMAND ${cc} -static ${stem}.o -lm -o ${stem}.gcc)
  add_custom_target(program-gcc-${name} DEPENDS ${stem}.gcc)
  add_dependencies(programs-gcc program-gcc-${name})
endfunction()

# Makes a program from the driver NAME.c. INPUT is its standard input, and LIBRARY a source file of
# someone else's to compile with it, whose header is beside it.
function(compile_program name)
  cmake_parse_arguments(arg "" "INPUT;LIBRARY" "" ${ARGN})
  set(stem ${out}/${name})
  find_sources(${name} "${arg_LIBRARY}")
  if(NOT arg_INPUT)
    set(arg_INPUT /dev/null)
  endif()
  file(CREATE_LINK ${arg_INPUT} ${stem}.input SYMBOLIC)

  # Stripped, so that a compiler's speed in bytes per second counts no bytes that it skips.
  add_custom_command(OUTPUT ${stem}.wasm DEPENDS ${sources} driver.h wasi/setjmp.h VERBATIM
    COMMAND ${KEEL_WASM_CC} --target=wasm32-wasi -O2 -DNDEBUG -w ${includes}
            -isystem ${CMAKE_CURRENT_SOURCE_DIR}/wasi -Wl,-z,stack-size=1048576,--strip-all
            ${sources} -o ${stem}.wasm)
  add_custom_command(OUTPUT ${stem}.native DEPENDS ${sources} driver.h VERBATIM
    COMMAND ${KEEL_NATIVE_CC} ${native_options} ${includes} ${sources} -lm -o ${stem}.native)
  add_custom_target(program-${name} ALL DEPENDS ${stem}.wasm ${stem}.native)
  add_dependencies(programs program-${name})
endfunction()

# Tests a program. WORK is the size of its job, and the other options are compile_program's.
function(keel_program name)
  cmake_parse_arguments(arg "" "WORK;INPUT;LIBRARY" "" ${ARGN})
  if(KEEL_PROGRAMS_FROM)
    set(stem ${KEEL_PROGRAMS_FROM}/${name})
  else()
    set(stem ${out}/${name})
    compile_program(${name} INPUT ${arg_INPUT} LIBRARY ${arg_LIBRARY})
  endif()

  compile_for_target(${name} "${arg_LIBRARY}")

  # This copy is never linked: it puts the driver under the project's warnings and linter.
  if(NOT CMAKE_CROSSCOMPILING)
    add_library(driver-${name} OBJECT ${name}.c)
    target_compile_options(driver-${name} PRIVATE -O0 -g0)
    if(arg_LIBRARY)
      cmake_path(GET arg_LIBRARY PARENT_PATH folder)
      target_include_directories(driver-${name} SYSTEM PRIVATE ${folder})
    endif()
  endif()

  set(tiers interp fast opt)
  keel_keep_runnable(tiers)
  foreach(way run snapshot)
    foreach(tier IN LISTS tiers)
      add_test(NAME program-${name}-${way}-${tier}
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${stem} ${arg_WORK} ${way} ${tier}
                ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:keel-wasm>)
    endforeach()
  endforeach()

  if(NOT CMAKE_CROSSCOMPILING AND i860 IN_LIST KEEL_TARGETS)
    set(ways run snapshot)
    set(tiers fast opt)
    foreach(way tier IN ZIP_LISTS ways tiers)
      add_test(NAME program-${name}-i860-${way}
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${stem} ${arg_WORK} ${way} ${tier}
                $<TARGET_FILE:keel-wasm>)
      set_tests_properties(program-${name}-i860-${way} PROPERTIES ENVIRONMENT KEEL_TARGET=i860)
    endforeach()
  endif()
endfunction()

keel_program(duktape WORK 1 INPUT ${CMAKE_CURRENT_SOURCE_DIR}/duktape.js
             LIBRARY /usr/share/duktape/duktape.c)
keel_program(font WORK 13 INPUT /usr/share/fonts/truetype/dejavu/DejaVuSans.ttf)
keel_program(image WORK 2)
keel_program(lexer WORK 1 INPUT /usr/include/stb/stb_truetype.h)
keel_program(texture WORK 10)
keel_program(vorbis WORK 10 INPUT /usr/share/sounds/freedesktop/stereo/alarm-clock-elapsed.oga)
keel_program(xxhash WORK 8)
