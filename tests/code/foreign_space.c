/* A heap over a space whose addresses are not host pointers: a 32-bit, big-endian pretence. */
#include "support.h"

enum {
    BASE = 0x1000,
    PAGE = 4096,
    HOST_FUNCTION = 0x12345678,
    STUB_OFFSET = 8,
};

static const keel_machine machine = {
    .name = "pretence", .word_size = 4, .byte_order = KEEL_BIG_ENDIAN};
static _Alignas(8) uint8_t memory[1 << 20];
static size_t used;
static keel_range flushed;
static int mappings;
static keel_addr called;

static void *view(keel_space *space, keel_addr address, uint64_t size)
{
    (void)space;
    return address >= BASE && address - BASE + size <= used ? memory + (address - BASE) : NULL;
}

static keel_status map(keel_space *space, uint64_t size, keel_access access, keel_addr *address,
                       keel_error *error)
{
    (void)space, (void)access, (void)error;
    *address = BASE + used;
    used += (size_t)size;
    mappings++;
    return KEEL_OK;
}

static void unmap(keel_space *space, keel_addr address, uint64_t size)
{
    (void)space, (void)address, (void)size;
    mappings--;
}

static keel_status map_code(keel_space *space, size_t size, keel_code_block *block,
                            keel_error *error)
{
    *block = (keel_code_block){.writable = memory + used, .size = size};
    return map(space, size, KEEL_ACCESS_READ, &block->address, error);
}

static void flush_code(keel_space *space, const keel_code_block *block, size_t offset, size_t size)
{
    (void)space;
    flushed = (keel_range){block->address + offset, size};
}

static void unmap_code(keel_space *space, const keel_code_block *block)
{
    unmap(space, block->address, block->size);
}

static keel_status bind(keel_space *space, void (*function)(void), const char *signature,
                        keel_addr *address, keel_error *error)
{
    (void)space, (void)function, (void)signature, (void)error;
    *address = HOST_FUNCTION;
    return KEEL_OK;
}

/* Acts as the stub of a function that subtracts its first argument from its second. */
static keel_status call(keel_space *space, keel_addr function, keel_addr argument,
                        keel_error *error)
{
    (void)error;
    called = function;
    uint64_t *cells = view(space, argument, (KEEL_CELL_VALUES + 2) * sizeof *cells);
    cr_assert_not_null(cells);
    cr_assert_eq(keel_read(&cells[KEEL_CELL_CALLEE], 8, KEEL_BIG_ENDIAN), function - STUB_OFFSET);
    uint64_t *values = &cells[KEEL_CELL_VALUES];
    uint64_t first = keel_read(&values[0], 8, KEEL_BIG_ENDIAN);
    keel_write(values, 8, KEEL_BIG_ENDIAN, keel_read(&values[1], 8, KEEL_BIG_ENDIAN) - first);
    return KEEL_OK;
}

static keel_space space = {
    .machine = &machine,
    .page_size = PAGE,
    .map = map,
    .unmap = unmap,
    .map_code = map_code,
    .flush_code = flush_code,
    .unmap_code = unmap_code,
    .view = view,
    .bind = bind,
    .call = call,
};

static void open_foreign_heap(void)
{
    heap = keel_heap_new(&space, NULL, NULL);
}

TestSuite(foreign_space, .init = open_foreign_heap, .fini = close_heap, .timeout = 120);

static const uint8_t bytes[] = "ten bytes";

Test(foreign_space, code_and_cells_are_written_in_its_words_and_flushed)
{
    const keel_import import = {"f", "()"};
    blob b;
    make_blob(&b, bytes, sizeof bytes);
    set_column(&b, KEEL_FUNCTION_FLAGS, KEEL_FUNCTION_C_ABI);
    b.object.machine = &machine;
    b.object.imports = &import;
    b.object.import_count = 1;
    keel_code *code = keel_heap_place(heap, &b.object, &BIND("f", "()", open_heap), 1, NULL);
    cr_assert_not_null(code);

    const uint8_t *placed = view(&space, keel_code_start(code), 16);
    cr_assert_arr_eq(placed, bytes, sizeof bytes);
    cr_assert_eq(keel_read(placed + 12, 4, KEEL_BIG_ENDIAN), HOST_FUNCTION);
    cr_assert(flushed.start == keel_code_start(code) && flushed.size == 16);
    cr_assert_str_eq(name_at(keel_code_start(code)), "blob");
    cr_assert_null(keel_code_pointer(code, (keel_symbol){0}));
}

Test(foreign_space, an_invocation_passes_cells_in_its_memory_and_byte_order)
{
    blob b;
    make_blob(&b, bytes, sizeof bytes);
    set_column(&b, KEEL_FUNCTION_FLAGS, KEEL_FUNCTION_EXPORTED);
    set_column(&b, KEEL_FUNCTION_ENTRY, STUB_OFFSET);
    b.object.machine = &machine;
    keel_code *code = place(&b.object);
    cr_assert_eq(result_of(code, "blob", ARGS(1, 0x100000000)), 0xFFFFFFFF);
    cr_assert_eq(called, keel_code_start(code) + STUB_OFFSET);
    cr_assert_eq(mappings, 1);
}

Test(foreign_space, interpreted_code_still_runs_on_the_host)
{
    keel_code *code = load_with(KEEL_TIER_INTERP,
                                "import @length(ptr) -> ptr\n"
                                "export func @f(%text: ptr) -> ptr {\n"
                                "    %n = call @length(%text)\n"
                                "    ret %n\n"
                                "}",
                                &BIND("length", "(ptr) -> ptr", strlen), 1);
    cr_assert_eq(result_of(code, "f", ARGS((uintptr_t)bytes)), 9);
    cr_assert_eq(mappings, 0);
}
