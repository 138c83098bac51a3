/* Registers the scaffold whose function REGISTER names, and prints what it says of its machine. */
#include <keel/asm.h>
#include <keel/port.h>
#include <keel/targets.h>

#include <inttypes.h>
#include <stdio.h>

#ifndef REGISTER
#define REGISTER keel_toy_register
#endif
keel_status REGISTER(keel_error *error); /* NOLINT(readability-redundant-declaration) */

static void print_list(const char *name, const keel_reg_list *list)
{
    printf("%s ", name);
    for (uint32_t i = 0; i < list->count; i++)
        printf("%u ", list->regs[i]);
}

int main(void)
{
    keel_error error;
    if (REGISTER(&error) != KEEL_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    const keel_target *t = keel_target_unfinished_at(0);
    for (size_t i = 1; keel_target_unfinished_at(i); i++)
        t = keel_target_unfinished_at(i);
    const keel_machine *m = t->machine;
    printf("%s word %u %s stack %u sp %u classes %u slots %d aligned %d\n", m->name, m->word_size,
           m->byte_order == KEEL_BIG_ENDIAN ? "big" : "little", m->stack_alignment, t->sp,
           t->class_count, t->delay_slots != NULL, t->aligned_types != 0);
    print_list("args", &t->conventions[KEEL_CONV_C].args[0]);
    print_list("pins", &t->pins);
    printf("preserved %" PRIx64 "\n", t->conventions[KEEL_CONV_C].preserved);

    keel_asm *a = keel_asm_new(t, 0, NULL, &error);
    keel_asm_begin(a, keel_asm_declare(a, "nothing"));
    keel_asm_ret(a);
    puts(keel_asm_finish(a) ? "it made code" : keel_asm_error(a)->message);
    keel_asm_free(a);
    return 0;
}
