/* For a port's switch_stubs.S: the brackets of a routine at which backtraces end. `link` is the
 * register that unwind tables keep the return address in. */

    .macro  function name, link, exported=0
    .globl  \name
    .ifeq   \exported
    .hidden \name
    .endif
    .type   \name, %function
    .p2align 4
\name:
    .cfi_startproc
    .cfi_undefined \link
    .endm

    .macro  end name
    .cfi_endproc
    .size   \name, . - \name
    .endm

/* A program keeps a kind of control-flow protection only if every object claims it in such a note. */
    .macro  claim property, features
    .section .note.gnu.property, "a"
    .balign __SIZEOF_POINTER__
    .long   4, 8 + __SIZEOF_POINTER__, 5    /* the sizes of the name and the rest; the note's type */
    .asciz  "GNU"
    .long   \property, 4, \features
    .balign __SIZEOF_POINTER__
    .endm

    .section .note.GNU-stack, "", %progbits
    .text
