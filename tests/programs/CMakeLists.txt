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

# Makes a program from the driver NAME.c. INPUT is its standard input, and LIBRARY a source file of
# someone else's to compile with it, whose header is beside it.
function(compile_program name)
  cmake_parse_arguments(arg "" "INPUT;LIBRARY" "" ${ARGN})
  set(stem ${out}/${name})
  set(sources ${CMAKE_CURRENT_SOURCE_DIR}/${name}.c ${arg_LIBRARY})
  # Debian's headers, searched after the compiler's own C library.
  set(includes -idirafter /usr/include)
  if(arg_LIBRARY)
    cmake_path(GET arg_LIBRARY PARENT_PATH folder)
    list(APPEND includes -isystem ${folder})
  endif()
  if(NOT arg_INPUT)
    set(arg_INPUT /dev/null)
  endif()
  file(CREATE_LINK ${arg_INPUT} ${stem}.input SYMBOLIC)

  # Stripped, so that a compiler's speed in bytes per second counts no bytes that it skips.
  add_custom_command(OUTPUT ${stem}.wasm DEPENDS ${sources} driver.h wasi/setjmp.h VERBATIM
    COMMAND ${KEEL_WASM_CC} --target=wasm32-wasi -O2 -DNDEBUG -w ${includes}
            -isystem ${CMAKE_CURRENT_SOURCE_DIR}/wasi -Wl,-z,stack-size=1048576,--strip-all
            ${sources} -o ${stem}.wasm)
  # WebAssembly has no fused multiply-add, so its twin must not use one.
  add_custom_command(OUTPUT ${stem}.native DEPENDS ${sources} driver.h VERBATIM
    COMMAND ${KEEL_NATIVE_CC} -O2 -DNDEBUG -w -ffp-contract=off ${includes}
            ${sources} -lm -o ${stem}.native)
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

  # This copy is never linked: it puts the driver under the project's warnings and linter.
  if(NOT CMAKE_CROSSCOMPILING)
    add_library(driver-${name} OBJECT ${name}.c)
    target_compile_options(driver-${name} PRIVATE -O0 -g0)
    if(arg_LIBRARY)
      cmake_path(GET arg_LIBRARY PARENT_PATH folder)
      target_include_directories(driver-${name} SYSTEM PRIVATE ${folder})
    endif()
  endif()

  set(tiers interp fast)
  keel_keep_runnable(tiers)
  foreach(way run snapshot)
    foreach(tier IN LISTS tiers)
      add_test(NAME program-${name}-${way}-${tier}
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${stem} ${arg_WORK} ${way} ${tier}
                ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:keel-wasm>)
    endforeach()
  endforeach()
endfunction()

keel_program(duktape WORK 1 INPUT ${CMAKE_CURRENT_SOURCE_DIR}/duktape.js
             LIBRARY /usr/share/duktape/duktape.c)
keel_program(font WORK 13 INPUT /usr/share/fonts/truetype/dejavu/DejaVuSans.ttf)
keel_program(image WORK 2)
keel_program(lexer WORK 1 INPUT /usr/include/stb/stb_truetype.h)
keel_program(texture WORK 10)
keel_program(vorbis WORK 10 INPUT /usr/share/sounds/freedesktop/stereo/alarm-clock-elapsed.oga)
keel_program(xxhash WORK 8)
