/* Executes the instructions of an i860 XR in user mode, one at a time. It refuses what it does not
 * model: the pipelines, dual-instruction mode, graphics, the caches and the system's registers, and
 * whatever the manual leaves undefined. */
#include "cpu.h"

enum {
    PSR_CC_SHIFT = 2,
    PSR_LCC_SHIFT = 3,
    PSR_USER = 1 << 6,
    PSR_SC_SHIFT = 17,
    EPSR_XR = 1, /* the type of processor */
    EPSR_OF_SHIFT = 24,
    FSR_UNMODELLED = 1 << 0 | 1 << 5, /* flushing to zero, and traps */
};

/* What changes with every instruction is kept here, where the C compiler can hold it in registers.
 */
typedef struct run {
    keel_sim_core *core;
    i860_cpu *cpu;
    keel_stop *stop;
    uint32_t pc;
    uint32_t next;
    uint64_t count;
    uint64_t limit;
    bool has_traces;
    uint64_t slot; /* the count at which the instruction is in a delay slot */
} run;

/* Each function that executes returns false once it has stopped the run, having changed nothing. */
static KEEL_COLD bool halt(keel_stop *stop, keel_stop_kind kind, uint32_t address, uint32_t size)
{
    *stop = (keel_stop){.kind = kind, .address = address, .size = size};
    return false;
}

KEEL_INLINE bool refuse(run *r)
{
    return halt(r->stop, KEEL_STOP_REFUSED, 0, 0);
}

KEEL_INLINE bool advance(run *r)
{
    r->pc = r->next;
    r->next += 4;
    return true;
}

KEEL_INLINE bool give(run *r, i860_word word, uint32_t value)
{
    r->cpu->r[dest_of(word)] = value;
    r->cpu->r[0] = 0;
    return advance(r);
}

/* ---- Memory ---- */

static KEEL_COLD uint8_t *reach_slowly(keel_sim_core *core, keel_stop *stop, keel_use use,
                                       uint32_t address, uint32_t size)
{
    if (address % size != 0) {
        halt(stop, KEEL_STOP_MISALIGNED, address, size);
        return NULL;
    }
    if (keel_sim_allows(core, use, address, size))
        return core->memory + address;
    halt(stop, (keel_stop_kind)use, address, size);
    return keel_sim_stand_in(core, use, address, size);
}

/* An aligned access lies in one page. */
KEEL_INLINE uint8_t *reach(run *r, keel_use use, uint32_t address, uint32_t size)
{
    if (KEEL_LIKELY(!(address & (size - 1)) && keel_sim_is_open(r->core, use, address)))
        return r->core->memory + address;
    return reach_slowly(r->core, r->stop, use, address, size);
}

KEEL_INLINE uint32_t address_of(const run *r, i860_word word, bool has_imm, uint32_t size)
{
    const uint32_t *regs = r->cpu->r;
    return regs[src2_of(word)] +
           (has_imm ? (uint32_t)simm_of(word) & (0 - size) : regs[src1_of(word)]);
}

KEEL_INLINE bool load(run *r, i860_word word, bool has_imm, uint32_t size)
{
    const uint8_t *bytes = reach(r, KEEL_USE_READ, address_of(r, word, has_imm, size), size);
    if (!bytes)
        return false;
    const uint32_t spare = 32 - 8 * size;
    const uint32_t value = (uint32_t)keel_read(bytes, size, KEEL_LITTLE_ENDIAN);
    return give(r, word, (uint32_t)((int32_t)(value << spare) >> spare));
}

KEEL_INLINE bool load_wide(run *r, i860_word word, bool has_imm)
{
    return word & IS_LONG ? load(r, word, has_imm, 4) : load(r, word, has_imm, 2);
}

/* A write that stops shows its bytes to the host. */
KEEL_INLINE bool store(run *r, i860_word word, uint32_t size)
{
    const uint32_t address = r->cpu->r[src2_of(word)] + ((uint32_t)split_of(word) & (0 - size));
    uint8_t *bytes = reach(r, KEEL_USE_WRITE, address, size);
    keel_write(bytes ? bytes : r->stop->bytes, size, KEEL_LITTLE_ENDIAN, r->cpu->r[src1_of(word)]);
    return bytes && advance(r);
}

/* "++" changes the base before the access, in spite of its spelling. */
KEEL_INLINE bool move_floats(run *r, i860_word word, keel_use use)
{
    const uint32_t size = access_size_of(word);
    const bool has_imm = word & HAS_IMM;
    if (dest_of(word) * 4 & (size - 1) ||
        (word & INCREMENTS && !has_imm && src1_of(word) == src2_of(word)))
        return refuse(r);
    const uint32_t address = address_of(r, word, has_imm, size);
    uint8_t *bytes = reach(r, use, address, size);
    for (size_t i = 0; i < size / 4; i++) {
        uint32_t *reg = &FLOAT_REG(r->cpu, dest_of(word) + i);
        if (use == KEEL_USE_WRITE)
            keel_write_le32((bytes ? bytes : r->stop->bytes) + 4 * i, *reg);
        else if (bytes)
            *reg = keel_read_le32(bytes + 4 * i);
    }
    if (bytes && word & INCREMENTS)
        r->cpu->r[src2_of(word)] = address;
    r->cpu->r[0] = r->cpu->f[0] = r->cpu->f[1] = 0;
    return bytes && advance(r);
}

/* ---- Arithmetic ---- */

KEEL_INLINE bool add_unsigned(run *r, i860_word word, uint32_t a, uint32_t b)
{
    r->cpu->cc = r->cpu->of = a + b < a;
    return give(r, word, a + b);
}

KEEL_INLINE bool subtract_unsigned(run *r, i860_word word, uint32_t a, uint32_t b)
{
    r->cpu->cc = a >= b;
    r->cpu->of = a < b;
    return give(r, word, a - b);
}

/* CC is the sign of the exact result. */
KEEL_INLINE bool give_signed(run *r, i860_word word, int64_t exact)
{
    r->cpu->cc = exact < 0;
    r->cpu->of = exact != (int32_t)exact;
    return give(r, word, (uint32_t)exact);
}

KEEL_INLINE bool give_logical(run *r, i860_word word, uint32_t result)
{
    r->cpu->cc = result == 0;
    return give(r, word, result);
}

KEEL_INLINE bool shift_right(run *r, i860_word word, uint32_t count, uint32_t b)
{
    r->cpu->sc = count % 32;
    return give(r, word, b >> count % 32);
}

KEEL_INLINE bool shift_double(run *r, i860_word word, uint32_t high, uint32_t low)
{
    return word & DUAL ? refuse(r)
                       : give(r, word, (uint32_t)(((uint64_t)high << 32 | low) >> r->cpu->sc));
}

/* ---- Control ---- */

KEEL_INLINE bool is_in_slot(const run *r)
{
    return r->count == r->slot;
}

/* A trace may start where a branch leads. */
KEEL_INLINE void end_stretch(run *r)
{
    r->limit = r->has_traces ? 0 : r->limit;
}

KEEL_INLINE bool branch_at_once(run *r, bool is_taken, int32_t words)
{
    if (is_in_slot(r))
        return refuse(r);
    if (is_taken) {
        r->next = target_of(r->pc, words);
        end_stretch(r);
    }
    return advance(r);
}

KEEL_INLINE bool branch_after_slot(run *r, uint32_t target)
{
    if (is_in_slot(r))
        return refuse(r);
    r->slot = r->count + 1;
    r->pc += 4;
    r->next = target;
    end_stretch(r);
    return true;
}

/* The slot is skipped if the branch is not taken. */
KEEL_INLINE bool branch_or_annul(run *r, bool is_taken, i860_word word)
{
    return is_taken ? branch_after_slot(r, target_of(r->pc, off26_of(word)))
                    : branch_at_once(r, true, 1);
}

KEEL_INLINE bool call(run *r, uint32_t target)
{
    if (!branch_after_slot(r, target))
        return false;
    r->cpu->r[1] = r->pc + 4;
    return true;
}

KEEL_INLINE bool branch_and_add(run *r, i860_word word, int32_t step, int32_t counter)
{
    i860_cpu *cpu = r->cpu;
    if (src1_of(word) == src2_of(word))
        return refuse(r);
    if (!branch_after_slot(r, target_of(r->pc, cpu->lcc ? split_of(word) : 1)))
        return false;
    cpu->lcc = (int64_t)step + counter >= 0;
    cpu->r[src2_of(word)] = (uint32_t)step + (uint32_t)counter;
    cpu->r[0] = 0;
    return true;
}

KEEL_INLINE bool trap(run *r)
{
    return halt(r->stop, KEEL_STOP_TRAP, 0, 0);
}

/* There is one processor, so locking the bus changes nothing. */
KEEL_INLINE bool escape(run *r, i860_word word)
{
    const uint32_t op = word & 31;
    if (op == CALLI && src1_of(word) != 1)
        return call(r, r->cpu->r[src1_of(word)]);
    if (op == INTOVR && r->cpu->of)
        return trap(r);
    return op == INTOVR || op == LOCK || op == UNLOCK ? advance(r) : refuse(r);
}

KEEL_INLINE bool read_control(run *r, i860_word word)
{
    const i860_cpu *cpu = r->cpu;
    switch (src2_of(word)) {
    case FIR:
        return give(r, word, r->pc);
    case PSR:
        return give(r, word,
                    cpu->cc << PSR_CC_SHIFT | cpu->lcc << PSR_LCC_SHIFT | PSR_USER |
                        cpu->sc << PSR_SC_SHIFT);
    case FSR:
        return give(r, word, cpu->fsr);
    case EPSR:
        return give(r, word, EPSR_XR | cpu->of << EPSR_OF_SHIFT);
    default:
        return refuse(r);
    }
}

/* User mode leaves the system's bits of psr and epsr as they are. */
static bool write_control(i860_cpu *cpu, uint32_t control, uint32_t value)
{
    if (control == PSR) {
        cpu->cc = value >> PSR_CC_SHIFT & 1;
        cpu->lcc = value >> PSR_LCC_SHIFT & 1;
        cpu->sc = value >> PSR_SC_SHIFT & 31;
    } else if (control == EPSR) {
        cpu->of = value >> EPSR_OF_SHIFT & 1;
    } else if (control == FSR && !(value & FSR_UNMODELLED)) {
        cpu->fsr = value;
    } else {
        return false;
    }
    return true;
}

KEEL_INLINE bool execute_float(run *r, i860_word word)
{
    if (!keel_i860_execute_float(r->cpu, word))
        return refuse(r);
    r->cpu->r[0] = 0;
    return advance(r);
}

KEEL_INLINE bool move_to_float(run *r, i860_word word, uint32_t value)
{
    FLOAT_REG(r->cpu, dest_of(word)) = value;
    r->cpu->f[0] = r->cpu->f[1] = 0;
    return advance(r);
}

/* ---- One instruction ---- */

#define A (r->cpu->r[src1_of(word)])
#define B (r->cpu->r[src2_of(word)])
#define SIGNED_B ((int64_t)(int32_t)B)
#define SIMM ((uint32_t)simm_of(word))
#define UIMM (word & 0xffff)
#define HIGH (word << 16)

KEEL_INLINE bool execute(run *r, i860_word word)
{
    const uint32_t cc = r->cpu->cc;
    /* clang-format off */
    switch ((uint32_t)major_of(word)) {
    case LD_B:        return load(r, word, false, 1);
    case LD_B + 1:    return load(r, word, true, 1);
    case LD_SL:       return load_wide(r, word, false);
    case LD_SL + 1:   return load_wide(r, word, true);
    case ST_B:        return store(r, word, 1);
    case ST_SL:       return word & IS_LONG ? store(r, word, 4) : store(r, word, 2);
    case FLD:
    case FLD + 1:     return move_floats(r, word, KEEL_USE_READ);
    case FST:
    case FST + 1:     return move_floats(r, word, KEEL_USE_WRITE);
    case IXFR:        return move_to_float(r, word, A);
    case FLOAT:       return execute_float(r, word);
    case LD_C:        return read_control(r, word);
    case ST_C:        return write_control(r->cpu, src2_of(word), A) ? advance(r) : refuse(r);

    case ADDU:        return add_unsigned(r, word, A, B);
    case ADDU + 1:    return add_unsigned(r, word, SIMM, B);
    case SUBU:        return subtract_unsigned(r, word, A, B);
    case SUBU + 1:    return subtract_unsigned(r, word, SIMM, B);
    case ADDS:        return give_signed(r, word, (int32_t)A + SIGNED_B);
    case ADDS + 1:    return give_signed(r, word, simm_of(word) + SIGNED_B);
    case SUBS:        return give_signed(r, word, (int32_t)A - SIGNED_B);
    case SUBS + 1:    return give_signed(r, word, simm_of(word) - SIGNED_B);
    case SHL:         return give(r, word, B << A % 32);
    case SHL + 1:     return give(r, word, B << word % 32);
    case SHR:         return shift_right(r, word, A, B);
    case SHR + 1:     return shift_right(r, word, word, B);
    case SHRA:        return give(r, word, (uint32_t)((int32_t)B >> A % 32));
    case SHRA + 1:    return give(r, word, (uint32_t)((int32_t)B >> word % 32));
    case SHRD:        return shift_double(r, word, A, B);
    case AND:         return give_logical(r, word, A & B);
    case AND + 1:     return give_logical(r, word, UIMM & B);
    case ANDH:        return give_logical(r, word, HIGH & B);
    case ANDNOT:      return give_logical(r, word, ~A & B);
    case ANDNOT + 1:  return give_logical(r, word, ~UIMM & B);
    case ANDNOTH:     return give_logical(r, word, ~HIGH & B);
    case OR:          return give_logical(r, word, A | B);
    case OR + 1:      return give_logical(r, word, UIMM | B);
    case ORH:         return give_logical(r, word, HIGH | B);
    case XOR:         return give_logical(r, word, A ^ B);
    case XOR + 1:     return give_logical(r, word, UIMM ^ B);
    case XORH:        return give_logical(r, word, HIGH ^ B);

    case BTE:         return branch_at_once(r, A == B, split_of(word));
    case BTE + 1:     return branch_at_once(r, src1_of(word) == B, split_of(word));
    case BTNE:        return branch_at_once(r, A != B, split_of(word));
    case BTNE + 1:    return branch_at_once(r, src1_of(word) != B, split_of(word));
    case BC:          return branch_at_once(r, cc, off26_of(word));
    case BNC:         return branch_at_once(r, !cc, off26_of(word));
    case BC_T:        return branch_or_annul(r, cc, word);
    case BNC_T:       return branch_or_annul(r, !cc, word);
    case BLA:         return branch_and_add(r, word, (int32_t)A, (int32_t)B);
    case BR:          return branch_after_slot(r, target_of(r->pc, off26_of(word)));
    case BRI:         return branch_after_slot(r, A);
    case CALL:        return call(r, target_of(r->pc, off26_of(word)));
    case ESCAPE:      return escape(r, word);
    case TRAP:        return trap(r);
    default:          return refuse(r);
    }
    /* clang-format on */
}

/* ---- A run ---- */

/* No pc has this for its page. */
#define NO_PAGE UINT32_C(4)

/* For a fetch from a page that is not all open, and for each one of a trace. */
static KEEL_COLD bool check_fetch(keel_sim_core *core, uint32_t pc, keel_stop *stop)
{
    if (pc % 4 != 0)
        return halt(stop, KEEL_STOP_MISALIGNED, pc, 4);
    if (!keel_sim_allows(core, KEEL_USE_EXECUTE, pc, 4))
        return halt(stop, KEEL_STOP_EXECUTE, pc, 4);
    if (core->trace)
        core->trace(core, pc);
    return true;
}

KEEL_INLINE void leave_state(const run *r, uint64_t instructions_before)
{
    r->cpu->pc = r->pc;
    r->cpu->next = r->next;
    r->cpu->is_in_slot = is_in_slot(r);
    r->core->counts.instructions = instructions_before + r->count;
}

void keel_i860_interpret(keel_sim_core *core, uint64_t limit, bool has_traces, keel_stop *stop)
{
    i860_cpu *cpu = core->cpu;
    const uint8_t *memory = core->memory;
    const uint64_t before = core->counts.instructions;
    run r = {.core = core,
             .cpu = cpu,
             .stop = stop,
             .limit = limit,
             .has_traces = has_traces,
             .pc = cpu->pc,
             .next = cpu->is_in_slot ? cpu->next : cpu->pc + 4,
             .slot = cpu->is_in_slot ? 0 : UINT64_MAX};
    for (uint32_t open_page = NO_PAGE;; r.count++) {
        if (KEEL_UNLIKELY(r.count >= r.limit) && !is_in_slot(&r)) {
            stop->kind = KEEL_STOP_LIMIT;
            break;
        }
        /* With pc's two low bits, which must be clear. */
        const uint32_t page = r.pc & ~(KEEL_SIM_PAGE - 4U);
        if (KEEL_UNLIKELY(page != open_page)) {
            if (r.pc % 4 == 0 && keel_sim_is_open(core, KEEL_USE_EXECUTE, r.pc) && !core->trace) {
                open_page = page;
            } else {
                leave_state(&r, before);
                if (!check_fetch(core, r.pc, stop))
                    break;
            }
        }
        if (!execute(&r, keel_read_le32(memory + r.pc)))
            break;
    }
    leave_state(&r, before);
    stop->pc = r.pc;
}
