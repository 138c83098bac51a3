/* Puts the FPU in the mode FR=MODE before the program that this is linked with starts. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

/* With FR=0, f1 is the upper half of the double in f0. The assembler would refuse to name it. */
static int mode_in_effect(void)
{
    register uint32_t odd __asm__("$2");
    __asm__ volatile(".word 0x44800800 /* mtc1 $0, $f1 */\n"
                     "li %0, 1\n"
                     "mthc1 %0, $f0\n"
                     ".word 0x44020800 /* mfc1 $2, $f1 */\n"
                     : "=r"(odd)
                     :
                     : "$f0");
    return odd == 0;
}

__attribute__((constructor)) static void set_mode(void)
{
    if (prctl(PR_SET_FP_MODE, MODE ? PR_FP_MODE_FR : 0) != 0 || mode_in_effect() != MODE) {
        fprintf(stderr, "the FPU cannot be put in the mode FR=%d\n", MODE);
        _Exit(EXIT_FAILURE);
    }
}
