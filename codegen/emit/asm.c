/* The life of the portable assembler, and of each function in it: its entries and its frame. */
#include "emit/asm.h"
#include "emit/partial.h"

enum {
    MAX_LOCAL_BYTES = 1 << 28
};

static void forget_extras(keel_asm *a)
{
    a->has_extras = false;
    a->extras = (keel_asm_extras){.flags = KEEL_FUNCTION_C_ABI,
                                  .conv = KEEL_CONV_C,
                                  .map = KEEL_MAP_EMPTY,
                                  .anchor = keel_at(KEEL_NO_REG, 0)};
    a->no_frame.pops = 0;
}

keel_asm *keel_asm_new(const keel_target *target, keel_features features,
                       const keel_allocator *allocator, keel_error *error)
{
    if (!target) {
        keel_fail(error, KEEL_UNSUPPORTED, "the assembler needs a target");
        return NULL;
    }
    features = keel_known_features(target->machine, features);
    keel_asm *a = keel_allocate(allocator, sizeof *a);
    if (a)
        target = keel_complete_hooks(target, &a->completed);
    if (!a || !keel_unit_init(&a->unit, target->machine, features, allocator) ||
        !keel_buffer_init(&a->head.buffer, target, features, allocator, &a->unit.error)) {
        keel_asm_free(a);
        keel_fail(error, KEEL_NO_MEMORY, "out of memory for an assembler");
        return NULL;
    }
    a->target = target;
    keel_rules_init(&a->head.rules, target, features);
    if (target->has_odd_nans)
        keel_rules_fix_nans(&a->head.rules);
    keel_asm_learn_target(a);
    forget_extras(a);
    target->lay_out_frame(&a->no_frame);
    a->frame = &a->no_frame;
    return a;
}

void keel_asm_free(keel_asm *a)
{
    if (!a)
        return;
    keel_buffer_release(&a->head.buffer);
    keel_unit_release(&a->unit);
    keel_release(a->unit.allocator, a->exports.items);
    for (size_t i = 0; i < KEEL_COUNT(a->plans); i++)
        keel_release(a->unit.allocator, a->plans[i].memory.items);
    keel_release(a->unit.allocator, a);
}

static bool is_empty(const keel_asm *a)
{
    return a->head.buffer.cursor == a->head.buffer.bytes.items;
}

static bool is_unused(const keel_asm *a)
{
    return is_empty(a) && a->head.buffer.labels.count == 1;
}

void keel_asm_reset(keel_asm *a)
{
    if (a->is_open || !is_unused(a))
        keel_buffer_clear(&a->head.buffer);
    a->is_open = false;
    a->exports.count = a->planned_signature = 0;
    keel_unit_reset(&a->unit);
}

const keel_error *keel_asm_error(const keel_asm *a)
{
    return &a->unit.error;
}

/* ---- Functions ---- */

keel_symbol keel_asm_declare(keel_asm *a, const char *name)
{
    return keel_unit_declare(&a->unit, name, 0, false);
}

static keel_symbol declare_as(keel_asm *a, const char *name, const char *signature, bool imported)
{
    uint32_t text = 0;
    if (signature && keel_unit_is_open(&a->unit)) {
        keel_signature parsed;
        keel_type *types = keel_unit_read_signature(&a->unit, signature, &parsed);
        if (types)
            text = keel_unit_write_signature(&a->unit, &parsed);
        keel_release(a->unit.allocator, types);
    }
    return keel_unit_declare(&a->unit, name, text, imported);
}

keel_symbol keel_asm_declare_as(keel_asm *a, const char *name, const char *signature)
{
    return declare_as(a, name, signature, false);
}

keel_symbol keel_asm_import(keel_asm *a, const char *name, const char *signature)
{
    return declare_as(a, name, signature, true);
}

/* A function's row has the depth of its frame, so each trap that came with none needs its own. */
static void note_bare_traps(keel_asm *a)
{
    keel_buffer *b = &a->head.buffer;
    const uint32_t first = a->extras.first_bare_trap;
    const uint32_t end = b->notes[KEEL_NOTE_TRAP].count;
    if (first >= end)
        return;
    if (!KEEL_RESERVE(b->allocator, b->notes[KEEL_NOTE_DEPTH], end - first + 2 * KEEL_OP_RECORDS)) {
        keel_unit_out_of_memory(&a->unit);
        return;
    }
    for (uint32_t i = first; i < end; i++)
        b->notes[KEEL_NOTE_DEPTH].items[b->notes[KEEL_NOTE_DEPTH].count++] =
            (keel_note){b->notes[KEEL_NOTE_TRAP].items[i].mark, a->no_frame.depth};
    a->extras.first_bare_trap = end;
}

static __attribute__((noinline)) void end_with_extras(keel_asm *a)
{
    if (a->extras.anchor.base != KEEL_NO_REG)
        keel_asm_refuse(a, "link_exit", "no call follows it");
    if (a->extras.has_entered && a->frame == &a->no_frame) {
        note_bare_traps(a);
        a->frame = &a->own_frame;
    }
}

inline void keel_asm_end_function(keel_asm *a)
{
    /* Operations do not pay to check for an open function. What they emit without one is seen here.
     */
    if (a->is_open) {
        if (KEEL_UNLIKELY(a->has_extras))
            end_with_extras(a);
        keel_unit_add_code(&a->unit, a->function, &a->head.buffer, a->frame, a->extras.flags);
    } else if (!is_unused(a)) {
        keel_asm_refuse(a, "an operation", "");
    }
    a->is_open = false;
}

static __attribute__((noinline)) void begin_with_extras(keel_asm *a)
{
    if (a->has_extras)
        forget_extras(a);
    /* Only a signature that names a convention starts with a letter. */
    keel_asm_plan p;
    if (*keel_asm_signature_of(a, a->function) <= '(' || !keel_asm_make_own_plan(a, "begin", &p))
        return;
    keel_asm_extras *extras = keel_asm_extras_of(a);
    extras->conv = p.signature.conv;
    extras->flags = a->pin_count << KEEL_FUNCTION_PINS_SHIFT;
    a->no_frame.pops = p.passing.pops;
}

void keel_asm_begin(keel_asm *a, keel_symbol function)
{
    keel_asm_end_function(a);
    if (!keel_unit_can_define(&a->unit, function))
        return;
    a->function = function;
    a->is_open = true;
    a->frame = &a->no_frame;
    if (a->has_extras | a->unit.symbols.items[function.index].signature)
        begin_with_extras(a);
}

void keel_asm_entry(keel_asm *a, keel_symbol entry)
{
    if (!keel_asm_require(a, a->is_open, "entry", "") || !keel_unit_can_define(&a->unit, entry) ||
        !keel_asm_require(
            a, strcmp(keel_asm_signature_of(a, entry), keel_asm_signature_of(a, a->function)) == 0,
            "entry", "it has another signature"))
        return;
    keel_buffer *b = &a->head.buffer;
    keel_asm_extras *extras = keel_asm_extras_of(a);
    if (a->frame == &a->own_frame) {
        a->target->trap(b, KEEL_TRAP_UNREACHABLE);
        extras->has_entered = true;
        extras->first_bare_trap = b->notes[KEEL_NOTE_TRAP].count;
        a->frame = &a->no_frame;
    }
    keel_note_entry(b, entry);
    extras->entry_start = keel_asm_bytes_so_far(a);
    extras->map = KEEL_MAP_EMPTY;
}

/* A program finds its arguments, and leaves its results, in the same registers with a window as
 * without. So they are copied into the window, and out. */
static void cross_window(keel_asm *a, const keel_reg_list *lists, bool inwards)
{
    const keel_reg_list *list = &lists[a->target->class_of[KEEL_PTR]];
    for (uint32_t i = 0; i < list->count; i++) {
        const keel_reg regs[] = {list->regs[i], keel_own_reg(a->target, a->frame, list->regs[i])};
        keel_emit_move(&a->head.buffer, &a->head.rules, regs[!inwards], regs[inwards]);
    }
}

/* What an entry adds to keel_asm_enter. */
static void enter_again(keel_asm *a, keel_regs saved, uint32_t local_bytes)
{
    note_bare_traps(a);
    keel_asm_require(a,
                     !a->extras.has_entered ||
                         (saved == a->own_frame.saved && local_bytes == a->own_frame.local_bytes),
                     "enter", "an earlier entry has another frame");
}

keel_address keel_asm_enter(keel_asm *a, keel_regs saved, uint32_t local_bytes)
{
    const keel_convention *convention = keel_asm_convention(a);
    const keel_regs savable = keel_asm_all_saved(a) | convention->preserved;
    if (keel_asm_require(a, a->is_open && keel_asm_bytes_so_far(a) == a->extras.entry_start,
                         "enter", "it must come first") &&
        keel_asm_require(a, !(saved & ~savable), "enter",
                         "a register is not one that C calls keep") &&
        keel_asm_require(a, local_bytes <= MAX_LOCAL_BYTES, "enter",
                         "the frame is above 256 MiB")) {
        saved &= convention->preserved;
        local_bytes += keel_asm_home_bytes(a);
        if (KEEL_UNLIKELY(a->has_extras))
            enter_again(a, saved, local_bytes);
        a->own_frame = (keel_frame){
            .saved = saved, .local_bytes = local_bytes, .pops = a->no_frame.pops, .calls = true};
        a->target->lay_out_frame(&a->own_frame);
        a->frame = &a->own_frame;
        a->target->enter(&a->head.buffer, a->frame);
        if (a->frame->has_window)
            cross_window(a, convention->args, true);
        a->prologue_end = keel_asm_bytes_so_far(a);
    }
    return keel_at(a->target->sp, a->frame->locals + (int32_t)keel_asm_home_bytes(a));
}

void keel_asm_ret(keel_asm *a)
{
    if (!keel_asm_require(a, a->is_open, "ret", ""))
        return;
    if (KEEL_UNLIKELY(a->frame->has_window))
        cross_window(a, keel_asm_convention(a)->results, false);
    a->target->leave(&a->head.buffer, a->frame);
}

const keel_object *keel_asm_finish(keel_asm *a)
{
    keel_asm_end_function(a);
    if (KEEL_UNLIKELY(a->exports.count))
        keel_asm_add_stubs(a);
    return keel_unit_finish(&a->unit);
}
