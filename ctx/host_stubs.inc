/* For a port's switch_stubs.S: the brackets of a routine at which backtraces end. `link` is the
 * register that unwind tables keep the return address in. */

    .macro  function name, link, exported=0
    .globl  \name
    .if     !\exported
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

    .section .note.GNU-stack, "", %progbits
    .text
