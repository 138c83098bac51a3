add_library(keel_failing OBJECT failing.c ledger.c)
target_include_directories(keel_failing PUBLIC .)
target_link_libraries(keel_failing PUBLIC keel_core keel_criterion)

add_library(keel_failing_calls OBJECT calls.c)
target_link_libraries(keel_failing_calls PUBLIC keel_core ${CMAKE_DL_LIBS})

# The wrappers' source is the one list of what is wrapped.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS calls.c)
file(STRINGS calls.c wrapped REGEX "^WRAP")
list(TRANSFORM wrapped REPLACE "^WRAP\\([^,]*, ([a-z0-9_]+).*" "\\1")
list(TRANSFORM wrapped PREPEND LINKER:--wrap= OUTPUT_VARIABLE options)
target_link_options(keel_failing_calls INTERFACE ${options})

list(JOIN wrapped " " wrapped)
foreach(library core ctx loader codegen targets sim unicorn)
  list(APPEND archives $<TARGET_FILE:keel_${library}>)
endforeach()
add_test(NAME failures-miss-no-call
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/unwrapped.sh ${wrapped} ${archives})
add_test(NAME failures-miss-no-function
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/unreached.sh ${PROJECT_SOURCE_DIR})
