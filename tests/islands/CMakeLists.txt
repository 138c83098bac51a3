keel_test(test-islands keel_runner)
# A cross build does less, under qemu-user and on a kernel alike.
target_compile_definitions(test-islands PRIVATE IS_EMULATED=$<BOOL:${CMAKE_CROSSCOMPILING}>)

# The random programs and the assembler's helpers, turned to the port and the space of watched.h.
file(GLOB borrowed CONFIGURE_DEPENDS ../fuzz/programs/*.c ../asm/support.c ../abi/registers/uses.c)
list(FILTER borrowed EXCLUDE REGEX "/main\\.c$")
set_source_files_properties(${borrowed} PROPERTIES COMPILE_DEFINITIONS
  "keel_target_host=watched_port;keel_host_space=watched_space")
target_sources(test-islands PRIVATE ${borrowed})

# `keel asm` lists the word in each form.
function(keel_words_test form listed)
  add_test(NAME words/${form} COMMAND keel asm --target arm --words ${form}
                                      ${CMAKE_CURRENT_SOURCE_DIR}/words.kir)
  set_tests_properties(words/${form} PROPERTIES PASS_REGULAR_EXPRESSION "${listed}")
endfunction()
keel_words_test(pool "; pool\n +8  78563412 ")
keel_words_test(halves "780605e3.*340241e3")
keel_words_test(bytes ", 20 bytes")
keel_words_test(nibbles "there is no form of word 'nibbles'")
