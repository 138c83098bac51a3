# Makes a target's libraries and kernel from Debian's packages, unless they are there already.
# apt works on private state, so the system gains no architecture and nothing needs root.
# Usage: cmake -D TARGET=aarch64 -P cmake/Sysroot.cmake
cmake_minimum_required(VERSION 3.25)
include(${CMAKE_CURRENT_LIST_DIR}/toolchains/${TARGET}.cmake)

# BusyBox is the shell of the tests that run on the kernel.
set(contents libffi-dev libxxhash-dev libjansson-dev busybox-static)
set(stamp ${KEEL_SYSROOT}/packages)
set(wanted "${contents};${KEEL_KERNEL_PACKAGE}")
if(EXISTS ${stamp})
  file(READ ${stamp} present)
  if(present STREQUAL wanted)
    return()
  endif()
endif()

set(apt ${KEEL_SYSROOT}/apt)

# Runs a command in apt's folder, and leaves what it prints in `output`.
function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${apt} OUTPUT_VARIABLE output
                  COMMAND_ERROR_IS_FATAL ANY)
  return(PROPAGATE output)
endfunction()

# Lists the system's Debian sources in one-line form. apt itself reads them, whatever their format,
# and knows from their Release files which are Debian's.
function(write_sources file)
  set(query indextargets --format "deb $(REPO_URI) $(RELEASE) main"
            "Origin: Debian" "Identifier: Packages" "Component: main")
  run(apt-get ${query})
  if(NOT output)
    # Containers often have no lists. Another's repository may fail here, which does not matter.
    execute_process(COMMAND apt-get -c ${apt}/state.conf -qq update)
    run(apt-get -c state.conf ${query})
  endif()
  if(NOT output)
    message(FATAL_ERROR "none of apt's sources is Debian's")
  endif()
  string(REGEX MATCHALL "[^\n]+\n" lines "${output}")
  list(REMOVE_DUPLICATES lines)
  if(KEEL_FROM_SOURCE)
    list(TRANSFORM lines REPLACE "^deb " "deb-src ")
  endif()
  file(WRITE ${file} ${lines})
endfunction()

function(unpack_binaries)
  run(apt-get -c conf -qq download ${contents})
  file(GLOB packages ${apt}/*.deb)
  foreach(package IN LISTS packages)
    run(dpkg-deb --extract ${package} ${KEEL_SYSROOT})
  endforeach()
endfunction()

# Tells pkg-config of a library that was installed by hand.
function(describe name version libs)
  file(WRITE ${KEEL_SYSROOT}/usr/lib/pkgconfig/${name}.pc "Name: ${name}\nDescription: ${name}\n"
       "Version: ${version}\nCflags: -I/usr/include\nLibs: -L/usr/lib ${libs}\n")
endfunction()

function(build_libffi compiler)
  file(GLOB folder ${apt}/libffi-*)
  run(env -C ${folder} ./configure --quiet --host=${KEEL_TRIPLET} --prefix=/usr --disable-shared
      --disable-dependency-tracking --disable-docs --disable-multi-os-directory --disable-builddir
      "CC=${compiler}" "CFLAGS=-O2 -w")
  run(make -s -C ${folder} install DESTDIR=${KEEL_SYSROOT})
endfunction()

# Its settings for Android suit any Linux, and spare it a slow configuration.
function(build_jansson compiler)
  file(GLOB folder ${apt}/jansson-*)
  file(COPY ${folder}/src/jansson.h ${folder}/android/jansson_config.h
       DESTINATION ${KEEL_SYSROOT}/usr/include)
  file(WRITE ${folder}/android/jansson_private_config.h "#define HAVE_STDINT_H 1\n")
  run(sh -c "cd '${folder}' && ${compiler} -O1 -w -DHAVE_CONFIG_H -Iandroid -Isrc -c src/*.c &&
             ${KEEL_TRIPLET}-ar rcs '${KEEL_SYSROOT}/usr/lib/libjansson.a' *.o")
  describe(jansson 2 -ljansson)
endfunction()

function(build_sources)
  run(apt-get -c conf -qq source libffi jansson xxhash)
  build_libffi("${CMAKE_C_COMPILER} ${CMAKE_C_FLAGS_INIT}")
  build_jansson("${CMAKE_C_COMPILER} ${CMAKE_C_FLAGS_INIT}")
  file(GLOB header ${apt}/xxhash-*/xxhash.h)
  file(COPY ${header} DESTINATION ${KEEL_SYSROOT}/usr/include)
  describe(libxxhash 0 "")
endfunction()

message(NOTICE "fetching ${KEEL_DEBIAN_ARCH} packages into ${KEEL_SYSROOT}")
file(REMOVE_RECURSE ${KEEL_SYSROOT})
file(MAKE_DIRECTORY ${apt}/lists/partial ${apt}/cache/archives/partial ${apt}/parts)
file(TOUCH ${apt}/status)
file(WRITE ${apt}/state.conf "
Dir::State::Lists \"${apt}/lists\";
Dir::State::status \"${apt}/status\";
Dir::Cache \"${apt}/cache\";
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
Acquire::Languages \"none\";
")
write_sources(${apt}/sources.list)
file(WRITE ${apt}/conf "
#include \"${apt}/state.conf\";
Dir::Etc::SourceList \"${apt}/sources.list\";
Dir::Etc::SourceParts \"${apt}/parts\";
#clear APT::Architectures;
APT::Architecture \"${KEEL_DEBIAN_ARCH}\";
APT::Architectures { \"${KEEL_DEBIAN_ARCH}\"; };
")
run(apt-get -c conf -qq update)

if(KEEL_FROM_SOURCE)
  build_sources()
else()
  unpack_binaries()
endif()

if(KEEL_KERNEL_PACKAGE)
  # The real package's name holds a version, which changes.
  run(apt-cache -c conf depends ${KEEL_KERNEL_PACKAGE})
  string(REGEX MATCH "linux-image-[0-9]+[.][^ \n]*" kernel "${output}")
  run(apt-get -c conf -qq download ${kernel})
  file(GLOB package ${apt}/${kernel}_*.deb)
  run(dpkg-deb --fsys-tarfile ${package} COMMAND tar -x ./boot)
  file(GLOB image ${apt}/boot/vmlinu[xz]-*)
  file(RENAME ${image} ${KEEL_SYSROOT}/kernel)
endif()

file(REMOVE_RECURSE ${apt})
file(WRITE ${stamp} "${wanted}")
