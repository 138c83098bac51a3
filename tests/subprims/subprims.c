/* Calling subprimitives from built and assembled code, with the machine's slots and without. */
#include "contents.h"
#include "process.h"
#include "tool.h"

#include <keel/asm_vm.h>
#include <keel/graph.h>
#include <keel/inspect.h>
#include <keel/text.h>

#include <sys/personality.h>
#include <unistd.h>

TestSuite(subprims, .init = enter_directory, .fini = remove_directory);

#define SIGNATURE "(i32) -> i32"

enum {
    LONG_STEPS = 200, /* too many for a slot */
    FORM_COUNT = 3,
    /* What `caller` adds: each routine through each form, and then the jump. */
    CALLER_ADDS = FORM_COUNT * (1 + 10 + LONG_STEPS) + 10,
};

static const char *const routines[] = {"in_c", "short", "long"};

static int32_t in_c(int32_t x)
{
    return x + 1;
}

static keel_asm *new_asm(const keel_target *target)
{
    keel_asm *a = keel_asm_new(target, 0, NULL, &error);
    HAVE(a);
    return a;
}

static const keel_object *finish(keel_asm *a)
{
    const keel_object *object = keel_asm_finish(a);
    cr_assert(object, "%s", keel_asm_error(a)->message);
    return object;
}

static void add_adder(process *p, const char *name, uint32_t steps)
{
    keel_asm *a = new_asm(keel_target_host());
    const keel_symbol function = keel_asm_declare_as(a, name, SIGNATURE);
    const keel_reg x = keel_asm_reg(a, KEEL_ROLE_TEMPORARY, KEEL_I32, 0);
    keel_asm_begin(a, function);
    keel_asm_receive(a, KEEL_REGS(x));
    for (uint32_t i = 0; i < steps; i++)
        keel_asm_binary_imm(a, KEEL_OP_ADD, KEEL_I32, x, x, 1);
    keel_asm_return(a, KEEL_REGS(x));
    OK(keel_subprims_add_object(p->table, name, finish(a), function, &error));
    keel_asm_free(a);
}

static process start_with_routines(keel_tier tier, bool without_slots)
{
    require_port();
    process p = start_process(tier, &(keel_subprims_options){.without_slots = without_slots});
    OK(keel_subprims_add_c(p.table, &(keel_binding){"in_c", SIGNATURE, (void (*)(void))in_c, 0},
                           &error));
    add_adder(&p, "short", 10);
    add_adder(&p, "long", LONG_STEPS);
    return p;
}

/* Symbol 0 calls each routine in each form, and then a function that jumps to one. */
static const keel_object *assemble_caller(keel_asm *a)
{
    const keel_symbol caller = keel_asm_declare_as(a, "caller", SIGNATURE);
    const keel_symbol jumper = keel_asm_declare_as(a, "jumper", SIGNATURE);
    const keel_reg x = keel_asm_reg(a, KEEL_ROLE_TEMPORARY, KEEL_I32, 0);
    keel_asm_export(a, caller);
    keel_asm_begin(a, caller);
    keel_asm_enter(a, 0, 0);
    keel_asm_receive(a, KEEL_REGS(x));
    for (keel_subprim_form form = KEEL_SUBPRIM_BY_REGISTER; form <= KEEL_SUBPRIM_BY_STUB; form++) {
        for (size_t i = 0; i < KEEL_COUNT(routines); i++)
            keel_asm_call_with(a, keel_asm_import_subprim(a, routines[i], SIGNATURE, form),
                               KEEL_REGS(x, x));
    }
    keel_asm_call_with(a, jumper, KEEL_REGS(x, x));
    keel_asm_return(a, KEEL_REGS(x));
    keel_asm_begin(a, jumper);
    keel_asm_jump_symbol(a, keel_asm_import_subprim(a, "short", SIGNATURE, KEEL_SUBPRIM_BY_LINK));
    return finish(a);
}

static keel_addr place_caller(process *p)
{
    keel_asm *a = new_asm(keel_target_host());
    const keel_addr caller = keel_code_find(place_object(p, assemble_caller(a)), "caller");
    keel_asm_free(a);
    return caller;
}

static bool machine_has_slots(void)
{
    return keel_host_machine()->subprims.area.size > 0;
}

/* As a program that sits at those addresses would. */
static keel_range take_the_slots(void)
{
    keel_range taken = {0};
    if (machine_has_slots())
        OK(keel_area_reserve(keel_host_machine()->subprims.area, 0, KEEL_IMAGE_FIXED, &taken,
                             &error));
    return taken;
}

Test(subprims, every_form_reaches_every_routine_with_slots_or_without)
{
    for (int without_slots = 0; without_slots < 2; without_slots++) {
        process p = start_with_routines(KEEL_TIER_FAST, without_slots);
        cr_assert_eq(keel_subprims_has_slots(p.table), machine_has_slots() && !without_slots);
        cr_assert_eq(call(&p, place_caller(&p), 5), 5 + CALLER_ADDS);
        end_process(&p);
    }
}

Test(subprims, built_code_calls_them_in_every_tier)
{
    static const keel_tier tiers[] = {KEEL_TIER_FAST, KEEL_TIER_INTERP};
    for (size_t i = 0; i < KEEL_COUNT(tiers); i++) {
        process p = start_with_routines(tiers[i], false);
        keel_code *code = place_text(&p, "import @in_c" SIGNATURE " subprim by_register\n"
                                         "import @short" SIGNATURE " subprim by_link\n"
                                         "import @long" SIGNATURE " subprim by_stub\n"
                                         "export func @f(%%x: i32) -> i32 {\n"
                                         "%%a = call @in_c(%%x)\n%%b = call @short(%%a)\n"
                                         "%%c = call @long(%%b)\n%%d = add %%c, %%x\nret %%d\n}\n");
        cr_assert_eq(call(&p, keel_code_find(code, "f"), 7), 14 + 11 + LONG_STEPS);
        end_process(&p);
    }
}

static void add_text(process *p, const char *name, const char *text)
{
    const keel_text_options options = {.compiler = options_for(p->tier)};
    keel_text *read = keel_text_read(text, strlen(text), &options, &error);
    HAVE(read);
    const keel_symbol last = {read->symbol_count - 1};
    OK(keel_subprims_add_object(p->table, name, read->object, last, &error));
    keel_text_free(read);
}

static process walked;
static char frames[64];

static bool note_frame(const keel_function_info *function, keel_addr pc, void *user)
{
    (void)pc;
    (void)user;
    snprintf(frames + strlen(frames), sizeof frames - strlen(frames), "%s ", function->name);
    return true;
}

static void walk(void)
{
    frames[0] = '\0';
    keel_walk(&walked.anchor, note_frame, NULL);
}

static void check_traps_and_walks(keel_tier tier, bool is_long)
{
    const keel_binding bindings[] = {{"walk", "()", walk, 0},
                                     {"anchor", NULL, NULL, (uintptr_t)&walked.anchor}};
    walked = start_process(tier, &(keel_subprims_options){bindings, KEEL_COUNT(bindings), false});
    char text[4096] = "import @anchor\nimport @walk()\nfunc @routine keel (%x: i32) -> i32 {\n";
    char *end = text + strlen(text);
    for (int i = 0; i < (is_long ? 40 : 1); i++)
        end = stpcpy(end, "call_out @anchor, @walk()\n");
    stpcpy(end, "%q = sdiv 100:i32, %x\nret %q\n}\n");
    add_text(&walked, "routine", text);

    for (keel_subprim_form form = KEEL_SUBPRIM_BY_REGISTER; form <= KEEL_SUBPRIM_BY_STUB; form++) {
        static const char *const forms[] = {"", "by_register", "by_link", "by_stub"};
        keel_code *code = place_text(&walked,
                                     "import @routine keel " SIGNATURE " subprim %s\n"
                                     "export func @outer(%%x: i32) -> i32 {\n"
                                     "%%q = call @routine(%%x)\n%%r = add %%q, 1\nret %%r\n}\n",
                                     forms[form]);
        const keel_addr outer = keel_code_find(code, "outer");
        cr_assert_eq(call(&walked, outer, 5), 21);
        cr_assert_str_eq(frames, "routine outer ");

        uint64_t value = 0;
        keel_invocation by_zero = {
            .function = outer, .args = &value, .results = &value, .anchor = &walked.anchor};
        cr_assert_eq(keel_invoke(walked.heap, &by_zero, &error), KEEL_TRAPPED);
        keel_function_info info;
        cr_assert(keel_heap_lookup(walked.heap, by_zero.trap_pc, &info));
        cr_assert_str_eq(info.name, "routine");
        if (machine_has_slots() && tier != KEEL_TIER_INTERP)
            cr_assert_eq(keel_is_subprim_slot(keel_host_machine(), info.address), !is_long);
    }
    end_process(&walked);
}

Test(subprims, traps_and_walks_work_inside_a_routine)
{
    check_traps_and_walks(KEEL_TIER_INTERP, false);
    check_traps_and_walks(KEEL_TIER_FAST, false);
    check_traps_and_walks(KEEL_TIER_FAST, true);
}

Test(subprims, routines_past_the_last_slot_are_called_through_their_cells)
{
    process p = start_process(KEEL_TIER_FAST, NULL);
    const keel_subprim_slots *slots = &keel_host_machine()->subprims;
    for (uint32_t i = 0; i < 200; i++) {
        char name[16];
        snprintf(name, sizeof name, "r%u", i);
        add_adder(&p, name, i % 7);
        const uint64_t offset = (uint64_t)i * slots->slot_size;
        cr_assert_eq(keel_subprims_address(p.table, name) == slots->area.start + offset,
                     offset < slots->area.size);
    }
    keel_code *code = place_text(&p, "import @r191" SIGNATURE " subprim by_link\n"
                                     "import @r199" SIGNATURE " subprim by_link\n"
                                     "export func @f(%%x: i32) -> i32 {\n"
                                     "%%a = call @r191(%%x)\n%%b = call @r199(%%a)\nret %%b\n}\n");
    cr_assert_eq(call(&p, keel_code_find(code, "f"), 0), 191 % 7 + 199 % 7);
    end_process(&p);
}

Test(subprims, a_refused_routine_leaves_the_table_as_it_was)
{
    process p = start_with_routines(KEEL_TIER_FAST, false);
    keel_subprims_add_c(p.table, &(keel_binding){"short", SIGNATURE, (void (*)(void))in_c, 0},
                        &error);
    assert_error(error, KEEL_INVALID, "subprimitive \"short\": there are two");
    keel_subprims_add_c(p.table, &(keel_binding){"data", NULL, NULL, 8}, &error);
    assert_error(error, KEEL_INVALID, "needs a signature");
    keel_subprims_add_object(p.table, "failed", NULL, (keel_symbol){0}, &error);
    assert_error(error, KEEL_INVALID, "no object");

    keel_asm *a = new_asm(keel_target_host());
    const keel_symbol unbound = keel_asm_import(a, "unbound", "()");
    const keel_symbol function = keel_asm_declare_as(a, "f", "()");
    keel_asm_begin(a, function);
    keel_asm_jump_symbol(a, unbound);
    keel_subprims_add_object(p.table, "f", finish(a), unbound, &error);
    assert_error(error, KEEL_INVALID, "not a function");
    keel_subprims_add_object(p.table, "f", finish(a), function, &error);
    assert_error(error, KEEL_NOT_FOUND, "import \"unbound\"");
    keel_asm_reset(a);
    keel_asm_import_subprim(a, "data", NULL, KEEL_SUBPRIM_BY_LINK);
    assert_error(*keel_asm_error(a), KEEL_INVALID, "needs a signature");
    keel_asm_free(a);

    size_t count;
    keel_subprims_bindings(p.table, &count);
    cr_assert_eq(count, KEEL_COUNT(routines));
    cr_assert_eq(keel_subprims_address(p.table, "f"), 0);
    cr_assert_eq(call(&p, place_caller(&p), 0), CALLER_ADDS);
    end_process(&p);
}

/* ---- Images ---- */

/* How ARM code reaches the slots, counted from its words as the manual encodes them. */
typedef struct ways {
    uint32_t calls;       /* bl n */
    uint32_t jumps;       /* b n */
    uint32_t by_register; /* mov lr, #n; blx lr */
    uint32_t by_link;     /* mov lr, pc; mov pc, #n */
    uint32_t by_address;  /* any other mov pc, #n */
} ways;

static ways ways_in(keel_range code)
{
    ways found = {0};
    const uint32_t *words = pointer(code.start);
    for (size_t i = 1; i < code.size / 4; i++) {
        const uint32_t target =
            (uint32_t)code.start + 4 * (uint32_t)i + 8 + (uint32_t)((int32_t)(words[i] << 8) >> 6);
        const bool is_direct = target - 0x4000 < 0xc000;
        const bool moves_to_pc = words[i] >> 12 == 0xe3a0f;
        found.calls += words[i] >> 24 == 0xeb && is_direct;
        found.jumps += words[i] >> 24 == 0xea && is_direct;
        found.by_register += words[i - 1] >> 12 == 0xe3a0e && words[i] == 0xe12fff3e;
        found.by_link += moves_to_pc && words[i - 1] == 0xe1a0e00f;
        found.by_address += moves_to_pc && words[i - 1] != 0xe1a0e00f;
    }
    return found;
}

/* `caller` has ten imports, each with a stub, and one jump. */
static const ways purified = {.calls = 9, .jumps = 11};
static const ways by_immediates = {.by_register = 3, .by_link = 3, .by_address = 11};
static const ways through_cells = {0};

static bool is_arm(void)
{
    return strcmp(keel_host_machine()->name, "arm") == 0;
}

static void assert_ways(keel_range code, ways expected)
{
    if (!is_arm())
        return;
    const ways found = ways_in(code);
    cr_assert(memcmp(&found, &expected, sizeof found) == 0, "%u %u %u %u %u", found.calls,
              found.jumps, found.by_register, found.by_link, found.by_address);
}

Test(subprims, arm_has_them_at_0x4000_and_runs_all_three_forms)
{
    if (!is_arm())
        cr_skip_test("the host is not ARM");
    process p = start_with_routines(KEEL_TIER_FAST, false);
    for (size_t i = 0; i < KEEL_COUNT(routines); i++)
        cr_assert_eq(keel_subprims_address(p.table, routines[i]), 0x4000 + 256 * i);
    cr_assert(strncmp(permissions_at(0x4000), "r-x", 3) == 0);
    keel_asm *a = new_asm(keel_target_host());
    const keel_object *object = assemble_caller(a);
    keel_code *code = place_object(&p, object);
    assert_ways((keel_range){keel_code_start(code), object->size}, by_immediates);
    cr_assert_eq(call(&p, keel_code_find(code, "caller"), 1), 1 + CALLER_ADDS);
    keel_asm_free(a);
    end_process(&p);
}

static void save_caller(process *p, keel_addr caller, size_t mutable_bytes)
{
    keel_image_writer *writer = writer_with_code(p);
    keel_image_add_root(writer, "caller", caller);
    if (mutable_bytes)
        keel_image_add_region(
            writer,
            &(keel_region){.kind = KEEL_REGION_MUTABLE, .address = 0x100, .size = mutable_bytes});
    save(writer);
    end_process(p);
}

/* A kernel may start a program's malloc heap at any address that a branch reaches the slots from.
 * Without randomisation it starts right after the program, clear of the images. */
static __attribute__((constructor)) void start_again_if_in_the_way(int argc, char **argv)
{
    (void)argc;
    const keel_range near = keel_host_machine()->subprims.image_area;
    const int persona = personality(0xffffffff);
    if (near.size && (uintptr_t)sbrk(0) - near.start < near.size + (1 << 20) &&
        !(persona & ADDR_NO_RANDOMIZE) && personality((unsigned)persona | ADDR_NO_RANDOMIZE) != -1)
        execv("/proc/self/exe", argv);
}

/* Only a system that refuses the above makes this skip. */
static void require_room_near_the_slots(void)
{
    const keel_range near = keel_host_machine()->subprims.image_area;
    const keel_addr start = near.start + near.size - (128 << 10);
    const keel_addr heap_end = (uintptr_t)sbrk(0);
    if (machine_has_slots() &&
        (heap_end - (start - (256 << 10)) < 512 << 10 || *permissions_at(start)))
        cr_skip_test("this process's heap is where the image asks to be");
}

static process run_image(keel_image_position position, ways expected)
{
    process p = start_with_routines(KEEL_TIER_FAST, false);
    restore(&p, (keel_image_options){.position = position});
    assert_ways(keel_image_segment(p.image, KEEL_SEGMENT_CODE), expected);
    cr_assert_eq(call(&p, keel_image_root(p.image, "caller"), 3), 3 + CALLER_ADDS);
    return p;
}

Test(subprims, a_purified_image_runs_fixed_relocated_or_denied_the_slots)
{
    require_room_near_the_slots();
    process p = start_with_routines(KEEL_TIER_FAST, false);
    save_caller(&p, place_caller(&p), 0);

    p = run_image(KEEL_IMAGE_FIXED, purified);
    const keel_range code = keel_image_segment(p.image, KEEL_SEGMENT_CODE);
    cr_assert_not(is_private_page(code.start), "a load at its own address writes no code");
    cr_assert(!is_arm() || code.start + code.size < 32 << 20);
    end_process(&p);

    /* Each generation is saved from code that the load had to change. */
    p = run_image(KEEL_IMAGE_RELOCATED, by_immediates);
    save_caller(&p, keel_image_root(p.image, "caller"), 100);
    p = run_image(KEEL_IMAGE_FIXED, purified);
    end_process(&p);

    const keel_range taken = take_the_slots();
    p = run_image(KEEL_IMAGE_RELOCATED, through_cells);
    end_process(&p);
    p = run_image(KEEL_IMAGE_FIXED, through_cells);
    cr_assert_not(keel_subprims_has_slots(p.table));
    save_caller(&p, keel_image_root(p.image, "caller"), 0);
    keel_area_release(taken);
    p = run_image(KEEL_IMAGE_FIXED, through_cells);
    save_caller(&p, keel_image_root(p.image, "caller"), 0);
    p = run_image(KEEL_IMAGE_FIXED, purified);
    end_process(&p);
}

Test(subprims, a_purified_image_follows_its_routines_to_other_slots)
{
    require_room_near_the_slots();
    process p = start_with_routines(KEEL_TIER_FAST, false);
    save_caller(&p, place_caller(&p), 0);
    OK(keel_image_compact(IMAGE, IMAGE, keel_host_machine(), NULL, &error));

    p = start_process(KEEL_TIER_FAST, NULL);
    add_adder(&p, "long", LONG_STEPS);
    add_adder(&p, "in_c", 1);
    add_adder(&p, "short", 10);
    restore(&p, (keel_image_options){.position = KEEL_IMAGE_FIXED});
    assert_ways(keel_image_segment(p.image, KEEL_SEGMENT_CODE), purified);
    cr_assert_eq(call(&p, keel_image_root(p.image, "caller"), 0), CALLER_ADDS);
    end_process(&p);
}

#ifdef ARM_OBJDUMP
Test(subprims, objdump_shows_every_call_purified_to_bl)
{
    const keel_target *arm = keel_target_named("arm");
    keel_asm *a = new_asm(arm);
    const keel_object *object = assemble_caller(a);
    keel_binding bindings[KEEL_COUNT(routines)];
    for (size_t i = 0; i < KEEL_COUNT(routines); i++)
        bindings[i] = (keel_binding){routines[i], SIGNATURE, NULL, 0x4000 + 256 * i};
    keel_image_writer *writer = new_writer(object->machine);
    keel_image_add_object(writer, "caller", object, 0);
    keel_image_purify(writer, bindings, KEEL_COUNT(bindings));
    save(writer);
    keel_asm_free(a);

    const file_bytes file = read_file(IMAGE);
    image_contents contents;
    OK(keel_image_parse(file.bytes, file.size, &contents, &error));
    const image_section *code = &contents.sections[IMAGE_CODE];
    write_file("code", code->bytes, code->size);
    char address[64];
    snprintf(address, sizeof address, "--adjust-vma=%#llx", (unsigned long long)code->address);
    free(file.bytes);

    FILE *listing = run_tool((char *[]){(char[]){ARM_OBJDUMP}, (char[]){"-D"}, (char[]){"-bbinary"},
                                        (char[]){"-marm"}, address, (char[]){"code"}, NULL},
                             tmpfile());
    char calls[256] = "";
    for (char line[256]; fgets(line, sizeof line, listing);) {
        cr_assert(!strstr(line, "\tpc, #") && !strstr(line, "\tlr, #") && !strstr(line, "lr, pc"),
                  "%s", line);
        const char *call = strstr(line, "\tbl\t0x4");
        if (call)
            snprintf(calls + strlen(calls), sizeof calls - strlen(calls), "%.6s ", call + 4);
    }
    fclose(listing);
    cr_assert_str_eq(calls, "0x4000 0x4100 0x4200 0x4000 0x4100 0x4200 0x4000 0x4100 0x4200 ");
}
#endif

/* ---- Constants ---- */

/* The bytes of a function that makes a word. */
static uint32_t size_with(const keel_target *target, uint64_t word)
{
    keel_asm *a = new_asm(target);
    keel_asm_begin(a, keel_asm_declare(a, "f"));
    keel_asm_const(a, KEEL_PTR, keel_asm_reg(a, KEEL_ROLE_TEMPORARY, KEEL_PTR, 0), (int64_t)word);
    const uint32_t size = finish(a)->size;
    keel_asm_free(a);
    return size;
}

Test(subprims, the_constant_area_is_as_short_to_make_as_a_small_number)
{
    for (size_t i = 0; keel_target_at(i); i++) {
        const keel_target *target = keel_target_at(i);
        const keel_range area = target->machine->constant_area;
        if (area.size > 0)
            cr_assert_eq(size_with(target, area.start), size_with(target, 200));
    }
    const keel_target *arm = keel_target_named("arm");
    cr_assert_eq(size_with(arm, arm->machine->constant_area.start + 5), 4);
}

Test(subprims, a_pointer_to_the_constant_area_stays_as_it_is_in_an_image)
{
    require_port();
    keel_range area;
    OK(keel_area_reserve(keel_host_machine()->constant_area, 0, KEEL_IMAGE_FIXED, &area, &error));
    const uintptr_t nil = (uintptr_t)area.start + 5;
    const keel_region region = {.address = BASE,
                                .bytes = &nil,
                                .size = sizeof nil,
                                .slots = (const size_t[]){0},
                                .slot_count = 1};
    keel_image_writer *writer = keel_image_writer_new(keel_host_machine(), NULL, NULL, &error);
    keel_image_add_region(writer, &region);
    keel_image_add_root(writer, "cell", BASE);
    keel_image_add_root(writer, "nil", nil);
    keel_image_allow_addresses(writer, area);
    save(writer);
    OK(keel_image_compact(IMAGE, IMAGE, keel_host_machine(), NULL, &error));
    keel_image *image =
        keel_image_load(IMAGE, &(keel_image_options){.position = KEEL_IMAGE_RELOCATED}, &error);
    HAVE(image);
    cr_assert_eq(*(const uintptr_t *)pointer(keel_image_root(image, "cell")), nil);
    cr_assert_eq(keel_image_root(image, "nil"), nil);
    keel_image_unload(image);
    keel_area_release(area);

    keel_image_relocate(IMAGE, IMAGE, area.start, keel_host_machine(), NULL, &error);
    assert_error(error, KEEL_INVALID, "overlap the image");
}
