/* Takes a function through the passes, and plans its frame. */
#include "opt/back_end.h"

enum {
    /* Of the work that may be more than linear. Real functions use a few units. */
    WORK_PER_INSN = 100,
    FREE_WORK = 1 << 18,
    MOST_INSNS = 1 << 20, /* each takes several hundred bytes */
};

typedef enum outcome {
    COMPILED,
    FAILED,
    TOO_COSTLY,
} outcome;

static void free_back_end(opt_back_end *back, const keel_allocator *allocator)
{
    void *const arrays[] = {back->held.items,    back->steps.items,   back->drafts.items,
                            back->slots.items,   back->scratch.items, back->traps.items,
                            back->map.runs.items};
    for (size_t i = 0; i < KEEL_COUNT(arrays); i++)
        keel_release(allocator, arrays[i]);
    keel_buffer_release(&back->buffer);
    keel_release(allocator, back);
}

static void free_opt(keel_opt *o)
{
    void *const arrays[] = {o->nodes.items, o->lists.items, o->blocks.items, o->edges.items,
                            o->loops.items, o->found.items, o->text.items};
    for (size_t i = 0; i < KEEL_COUNT(arrays); i++)
        keel_release(o->allocator, arrays[i]);
    if (o->back)
        free_back_end(o->back, o->allocator);
    keel_arena_release(&o->arena, o->allocator);
    keel_release(o->allocator, o);
}

static keel_opt *make_opt(const keel_compiler_options *options, keel_unit *unit,
                          const keel_fast *fast)
{
    keel_opt *o = keel_allocate(unit->allocator, sizeof *o);
    if (!o)
        return NULL;
    o->options = options;
    o->target = keel_fast_target(fast);
    o->rules = keel_fast_rules(fast);
    o->allocator = unit->allocator;
    o->unit = unit;
    o->back = keel_allocate(o->allocator, sizeof *o->back);
    if (!o->back || !keel_tier_buffer_init(&o->back->buffer, o->target, options->word_form, unit)) {
        free_opt(o);
        return NULL;
    }
    o->word = o->rules->machine_types[KEEL_PTR];
    keel_opt_learn_habits(o);
    return o;
}

void keel_opt_give_up(keel_opt *o)
{
    longjmp(o->escape, TOO_COSTLY);
}

void keel_opt_out_of_memory(keel_opt *o)
{
    keel_unit_out_of_memory(o->unit);
    longjmp(o->escape, FAILED);
}

void *keel_opt_take(keel_opt *o, uint64_t bytes)
{
    void *taken = keel_arena_take(&o->arena, o->allocator, bytes);
    if (!taken)
        keel_opt_out_of_memory(o);
    return taken;
}

static void start(keel_opt *o)
{
    keel_arena_clear(&o->arena, o->allocator);
    o->nodes.count = o->lists.count = o->blocks.count = o->edges.count = o->loops.count = 0;
    o->back->steps.count = o->back->layout_count = 0;
    o->budget = FREE_WORK + WORK_PER_INSN * ((uint64_t)o->fn->insns.count + o->fn->lists.count);
    o->has_casts = o->has_lost_edges = false;
    o->has_cold_blocks = o->fn->has_cold_blocks;
    opt_new_list(o, 1);
}

static void show(keel_opt *o, const char *pass)
{
    if (KEEL_UNLIKELY(o->options->show_pass))
        keel_opt_show(o, pass);
}

static void optimise(keel_opt *o)
{
    keel_opt_find_blocks(o);
    keel_opt_guess_branches(o);
    keel_opt_build_ssa(o);
    keel_opt_spread_frequencies(o);
    show(o, "ssa");
    keel_opt_remove_dead_code(o);
    show(o, "dead");
    keel_opt_hoist(o);
    show(o, "hoist");
    keel_opt_select(o);
    show(o, "select");
}

/* The frame is the least that the function needs, if it saves `saved` too. */
static void choose_registers(keel_opt *o, keel_regs saved)
{
    opt_back_end *back = o->back;
    const keel_target *target = o->target;
    const keel_regs pins = keel_pinned_regs(target, o->fn);
    const keel_regs preserved = target->conventions[opt_own_sig(o)->conv].preserved;
    const bool calls_c = keel_has_bit(o->fn->callee_convs, KEEL_CONV_C);
    back->frame = (keel_frame){.saved = saved | keel_exposed_regs(target, o->fn, preserved)};
    keel_plan_frame(target, o->fn, &back->frame, 0);
    back->costly =
        preserved & ~back->frame.saved & ~pins & ~(back->frame.has_window ? target->window.own : 0);
    back->fragile_pins = calls_c ? pins & ~target->conventions[KEEL_CONV_C].preserved : 0;
    back->shelters = 0;
    KEEL_EACH_BIT(conv, o->fn->callee_convs)
        back->shelters |= target->conventions[conv].preserved;
    for (uint32_t group = 0; group < target->class_count; group++) {
        back->groups[group] = target->classes[group].allocatable & ~pins;
        back->group_sizes[group] = (uint8_t)keel_count_bits(back->groups[group]);
    }
}

/* False if the frame has come to need a window, in which the registers have other names. */
static bool allocate(keel_opt *o, keel_regs saved)
{
    opt_back_end *back = o->back;
    choose_registers(o, saved);
    const bool had_window = back->frame.has_window;
    keel_opt_find_lifetimes(o);
    keel_opt_allocate(o);
    keel_opt_resolve(o);
    keel_opt_share_slots(o);
    if (o->blocks.count > back->stubs)
        keel_opt_link_edges(o);
    back->frame.saved |= back->touched & back->costly;
    back->locals = keel_plan_frame(o->target, o->fn, &back->frame,
                                   back->cell_count + keel_count_bits(back->fragile_pins));
    show(o, "allocate");
    return back->frame.has_window == had_window;
}

static bool translate(keel_opt *o, keel_regs saved)
{
    start(o);
    optimise(o);
    return allocate(o, saved);
}

static void compile(keel_opt *o, uint32_t flags)
{
    if (!translate(o, 0))
        translate(o, o->target->window.own);
    if (o->options->checks_allocation && !keel_opt_check(o))
        return;
    keel_opt_lay_out(o);
    show(o, "layout");
    keel_opt_emit(o);
    if (o->fn->header.count)
        keel_unit_add_header(o->unit, o->fn->header.items, o->fn->header.count);
    keel_unit_add_code(o->unit, o->fn->symbol, &o->back->buffer, &o->back->frame, flags);
}

static bool try_to_compile(keel_opt *o, keel_fn *fn, uint32_t flags)
{
    o->fn = fn;
    if (!keel_port_can_hold(&o->back->buffer, fn))
        return true;
    switch (setjmp(o->escape)) {
    case COMPILED:
        if (fn->insns.count > MOST_INSNS)
            keel_opt_give_up(o);
        compile(o, flags);
        return true;
    case FAILED:
        return true;
    default:
        if (o->options->show_pass)
            o->options->show_pass("fast", "; it is too costly, and is left to the fast tier\n",
                                  o->options->user);
        return false;
    }
}

/* It is here, so that only a program that calls it links this tier: see keel/compiler.h. */
keel_compiler *(keel_compiler_new)(const keel_compiler_options *options, keel_error *error)
{
    static const keel_opt_tier tier = {make_opt, free_opt, try_to_compile};
    return keel_compiler_make(options, &tier, error);
}
