/* Draws registers from a target's candidates. */
#include "uses.h"

#include "../../fuzz/random.h"

static keel_regs draw(rng *r, keel_regs from, uint32_t most, keel_duty_regs *list)
{
    keel_regs drawn = 0;
    for (; most && from != drawn; most--) {
        keel_regs rest = from & ~drawn;
        for (uint32_t skip = below(r, keel_count_bits(rest)); skip; skip--)
            rest &= rest - 1;
        list->regs[list->count++] = (keel_reg)keel_lowest_bit(rest);
        drawn |= KEEL_BIT(keel_lowest_bit(rest));
    }
    return drawn;
}

keel_register_use choose_use(const keel_target *target, appetite wanted, uint64_t seed)
{
    static const keel_type classes[] = {KEEL_PTR, KEEL_F64};
    rng r = {seed};
    keel_register_use use = {0};
    keel_regs free =
        ~draw(&r, keel_target_candidates(target, KEEL_DUTY_PIN, KEEL_PTR), wanted.pins, &use.pins);
    for (size_t i = 0; i < KEEL_COUNT(classes); i++) {
        const keel_type type = classes[i];
        use.preserved |= draw(&r, keel_target_candidates(target, KEEL_DUTY_PRESERVED, type) & free,
                              wanted.preserved, &(keel_duty_regs){0});
        free &= ~use.preserved;
        draw(&r, keel_target_candidates(target, KEEL_DUTY_ARGUMENT, type) & free, wanted.args,
             &use.args);
        draw(&r, keel_target_candidates(target, KEEL_DUTY_RESULT, type) & free, wanted.results,
             &use.results);
    }
    return use;
}
