/* The travelling heap: its layouts as C structs, how it is saved, and how it is checked. */
#include "traveller.h"

#include <keel/graph.h>
#include <keel/invoke.h>
#include <keel/keep.h>
#include <keel/targets.h>

#include <math.h>
#include <stddef.h>

#define FIXNUM(n) ((uintptr_t)(n)*2)
#define HEADER(kind, length) ((uintptr_t)(length) << 8 | (kind))
#define WORDS(type) (sizeof(type) / sizeof(uintptr_t))
#define TEXT "a \"b\"\\\r\n#\0\xff\xc3\xa9"
#define VM_TAG "traveller\n\xfe 1"

enum {
    PAIR,
    STRING,
    VECTOR,
    NUMBERS,
    DOUBLES,
    CLOSURE
};
enum {
    PAIR_TAG = 1,
    BOXED_TAG = 3,
    NIL = 7,
    CONSTANT = 0x7f0007
};
enum {
    TRIPLE_SYMBOL = 1,
    SUM_SYMBOL = 2
};

static const keel_tag tags[] = {
    {1, 0, KEEL_TAG_SIGNED}, {7, PAIR_TAG, KEEL_TAG_POINTER}, {7, BOXED_TAG, KEEL_TAG_POINTER}};

static const keel_node_kind kinds[] = {
    [PAIR] = {"pair", "value value", KEEL_NODE_MUTABLE, {0}},
    [STRING] = {"string", "header u8*", KEEL_NODE_IMMUTABLE, {KEEL_LENGTH_BYTES, 8, 0}},
    [VECTOR] = {"vector", "header value*", KEEL_NODE_MUTABLE, {KEEL_LENGTH_NODE_BYTES, 8, 0}},
    [NUMBERS] = {"numbers",
                 "header f64 i64 u64 f32 i16 i8 int",
                 KEEL_NODE_UNIQUE,
                 {KEEL_LENGTH_WORDS, 8, 16}},
    [DOUBLES] = {"doubles", "header f64*", KEEL_NODE_MUTABLE, {KEEL_LENGTH_NODE_WORDS, 8, 0}},
    [CLOSURE] = {"closure", "header pointer host pointer end scratch", KEEL_NODE_MUTABLE, {0}},
};

typedef struct pair {
    _Alignas(8) uintptr_t first;
    uintptr_t rest;
} pair;

typedef struct string {
    _Alignas(8) uintptr_t header;
    char bytes[sizeof TEXT];
} string;

typedef struct numbers {
    uintptr_t header;
    _Alignas(8) double f64;
    int64_t i64;
    uint64_t u64;
    float f32;
    int16_t i16;
    int8_t i8;
    intptr_t word;
} numbers;

typedef struct doubles {
    uintptr_t header;
    _Alignas(8) double items[3];
} doubles;

typedef struct closure {
    _Alignas(8) uintptr_t header;
    uintptr_t code;
    int64_t (*host)(int64_t);
    const double *next;
    const double *end;
    uintptr_t mark;
} closure;

typedef struct vector {
    _Alignas(8) uintptr_t header;
    uintptr_t list, string, numbers, doubles, closure, self, constant;
} vector;

typedef struct heap {
    pair pairs[3];
    string string;
    numbers numbers;
    doubles doubles;
    closure closure;
    vector vector;
} heap;

#define NUMBERS_HEADER HEADER(NUMBERS, offsetof(numbers, word) / sizeof(uintptr_t))

/* `sum` adds up a list's fixnums. It finds the size of a word from the zeros in one. */
static const char ir[] = "import @negate(i64) -> i64\n"
                         "export func @triple(%x: i64) -> i64 {\n"
                         "    %product = mul %x, 3\n"
                         "    %result = call @negate(%product)\n"
                         "    ret %result\n"
                         "}\n"
                         "export func @sum(%list: ptr) -> i64 {\n"
                         "    jump_if ne %list, 7, more\n"
                         "    ret 0:i64\n"
                         "more:\n"
                         "    %bits = clz 0:ptr\n"
                         "    %word = ushr %bits, 3\n"
                         "    %first: ptr = load [%list - 1]\n"
                         "    %rest: ptr = load [%list + %word - 1]\n"
                         "    %number = sshr %first, 1\n"
                         "    %wide = s_to_i64 %number\n"
                         "    %others = call @sum(%rest)\n"
                         "    %total = add %wide, %others\n"
                         "    ret %total\n"
                         "}\n";

static int64_t negate(int64_t x)
{
    return -x;
}

static const keel_binding bindings[] = {{"negate", "(i64) -> i64", (void (*)(void))negate, 0}};

keel_compiler_options host_compiler(void)
{
    return (keel_compiler_options){.target = keel_target_host(),
                                   .tier = keel_target_host() ? KEEL_TIER_FAST : KEEL_TIER_INTERP};
}

static uintptr_t boxed(const void *node)
{
    return (uintptr_t)node + BOXED_TAG;
}

static void fill(heap *h, keel_addr code)
{
    *h = (heap){.pairs = {{FIXNUM(-1), (uintptr_t)&h->pairs[1] + PAIR_TAG},
                          {FIXNUM(-(1 << 30)), (uintptr_t)&h->pairs[2] + PAIR_TAG},
                          {FIXNUM(43), NIL}},
                .string = {HEADER(STRING, sizeof TEXT), TEXT},
                .numbers = {NUMBERS_HEADER, -0x1.23456789abcdep100, INT64_MIN + 5, UINT64_MAX - 6,
                            0.1F, -300, -128, -70000},
                .doubles = {HEADER(DOUBLES, WORDS(doubles)), {-0.0, 0x1p-1074, HUGE_VAL}},
                .closure = {CLOSURE, (uintptr_t)code, negate, h->doubles.items + 1,
                            h->doubles.items + 3, 9},
                .vector = {HEADER(VECTOR, sizeof(vector)), (uintptr_t)h->pairs + PAIR_TAG,
                           boxed(&h->string), boxed(&h->numbers), boxed(&h->doubles),
                           boxed(&h->closure), boxed(&h->vector), CONSTANT}};
}

static bool describe(void *self, keel_addr value, keel_node *node)
{
    (void)self;
    if ((value & 7) == PAIR_TAG)
        return true;
    static const size_t counts[KEEL_COUNT(kinds)] = {
        [STRING] = sizeof TEXT, [VECTOR] = WORDS(vector) - 1, [DOUBLES] = 3};
    node->kind = *(const uintptr_t *)(uintptr_t)node->address & 0xff;
    node->count = counts[node->kind];
    return true;
}

static bool describe_interior(void *self, keel_addr address, keel_node *node)
{
    const heap *h = self;
    node->address = (uintptr_t)&h->doubles;
    return address - node->address < sizeof h->doubles && describe(self, BOXED_TAG, node);
}

static keel_status save(const char *path, const keel_object *object, const keel_code *code,
                        keel_error *error)
{
    keel_image_writer *writer = keel_image_writer_new(keel_host_machine(), VM_TAG, NULL, error);
    if (!writer)
        return error->status;
    heap h;
    fill(&h, keel_code_address(code, (keel_symbol){SUM_SYMBOL}));
    keel_image_set_graph(
        writer, &(keel_graph){.model = {tags, KEEL_COUNT(tags), kinds, KEEL_COUNT(kinds), 0},
                              .describe = describe,
                              .describe_interior = describe_interior,
                              .self = &h,
                              .bindings = bindings,
                              .binding_count = KEEL_COUNT(bindings)});
    keel_image_add_object(writer, "library", object, keel_code_start(code));
    keel_image_add_block(writer, "memory", TEXT, sizeof TEXT);
    keel_image_add_value(writer, "globals", boxed(&h.vector));
    keel_image_add_value(writer, TEXT, FIXNUM(-21));
    keel_image_add_root(writer, "triple", keel_code_address(code, (keel_symbol){TRIPLE_SYMBOL}));
    keel_status status = keel_image_save(writer, path, error);
    keel_image_writer_free(writer);
    return status;
}

keel_status save_traveller(const char *path, const keel_compiler_options *compiler,
                           keel_error *error)
{
    keel_kept *kept = keel_keep_text(ir, strlen(ir), compiler, error);
    keel_heap *codes = kept ? keel_heap_new(keel_host_space(), NULL, error) : NULL;
    keel_code *code =
        codes ? keel_heap_place(codes, kept->object, bindings, KEEL_COUNT(bindings), error) : NULL;
    keel_status status = code ? save(path, kept->object, code, error) : error->status;
    keel_heap_free(codes);
    keel_kept_free(kept);
    return status;
}

#define CHECK(condition)                                                 \
    do {                                                                 \
        if (!(condition))                                                \
            return keel_fail(error, KEEL_INVALID, "not %s", #condition); \
    } while (0)

static const void *unboxed(uintptr_t value)
{
    return (value & 7) == BOXED_TAG ? (const void *)(value - BOXED_TAG) : NULL;
}

static keel_status check_list(uintptr_t list, keel_error *error)
{
    static const intptr_t wanted[] = {-1, -(1 << 30), 43};
    for (size_t i = 0; i < KEEL_COUNT(wanted); i++) {
        CHECK((list & 7) == PAIR_TAG);
        const pair *p = (const pair *)(list - PAIR_TAG);
        CHECK((intptr_t)p->first / 2 == wanted[i]);
        list = p->rest;
    }
    CHECK(list == NIL);
    return KEEL_OK;
}

static keel_status check_data(const vector *v, keel_error *error)
{
    const string *s = unboxed(v->string);
    const numbers *n = unboxed(v->numbers);
    const doubles *d = unboxed(v->doubles);
    const closure *c = unboxed(v->closure);
    CHECK(s && s->header == HEADER(STRING, sizeof TEXT) && !memcmp(s->bytes, TEXT, sizeof TEXT));
    CHECK(n && n->header == NUMBERS_HEADER && n->f64 == -0x1.23456789abcdep100);
    CHECK(n->i64 == INT64_MIN + 5 && n->u64 == UINT64_MAX - 6 && n->f32 == (float)0.1F);
    CHECK(n->i16 == -300 && n->i8 == -128 && n->word == -70000);
    CHECK(d && d->header == HEADER(DOUBLES, WORDS(doubles)) && d->items[0] == 0);
    CHECK(signbit(d->items[0]) && d->items[1] == 0x1p-1074 && d->items[2] == HUGE_VAL);
    CHECK(c && c->next == d->items + 1 && c->end == d->items + 3);
    CHECK(c->header == CLOSURE && c->host == negate && c->mark == 0);
    return check_list(v->list, error);
}

static bool returns(keel_heap *codes, keel_addr function, uint64_t argument, int64_t wanted)
{
    uint64_t result = 0;
    keel_invocation call = {.function = function, .args = &argument, .results = &result};
    return keel_invoke(codes, &call, NULL) == KEEL_OK && result == (uint64_t)wanted;
}

static keel_status check_image(const keel_image *image, keel_heap *codes, keel_error *error)
{
    const vector *v = unboxed((uintptr_t)keel_image_root(image, "globals"));
    CHECK(v && v->header == HEADER(VECTOR, sizeof *v) && unboxed(v->self) == v);
    CHECK(v->constant == CONSTANT && keel_image_root(image, TEXT) == FIXNUM(-21));
    CHECK(keel_image_block_size(image, "memory") == sizeof TEXT);
    if (check_data(v, error) != KEEL_OK ||
        !keel_heap_adopt(codes, keel_image_object(image, 0), error))
        return error->status;
    const closure *c = unboxed(v->closure);
    CHECK(returns(codes, c->code, v->list, 42 - (1 << 30)));
    CHECK(
        returns(codes, keel_image_root(image, "triple"), UINT64_C(5) << 32, -(INT64_C(15) << 32)));
    return KEEL_OK;
}

keel_status check_traveller(const char *path, keel_error *error)
{
    keel_image_options options = {
        .vm_tag = VM_TAG, .bindings = bindings, .binding_count = KEEL_COUNT(bindings)};
    keel_image *image = keel_image_load(path, &options, error);
    keel_heap *codes = image ? keel_heap_new(keel_host_space(), NULL, error) : NULL;
    keel_status status = codes ? check_image(image, codes, error) : error->status;
    keel_heap_free(codes);
    keel_image_unload(image);
    return status;
}
