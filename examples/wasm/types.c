/* The set of function types: a balanced tree, which no choice of types can make slow. */
#include "types.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare_lists(const keel_type *a, uint32_t a_count, const keel_type *b, uint32_t b_count)
{
    if (a_count != b_count)
        return a_count < b_count ? -1 : 1;
    return memcmp(a, b, a_count * sizeof *a);
}

static int compare_types(const void *left, const void *right)
{
    const keel_signature *a = &((const wasm_func_type *)left)->signature;
    const keel_signature *b = &((const wasm_func_type *)right)->signature;
    const int order = compare_lists(a->params, a->param_count, b->params, b->param_count);
    return order ? order : compare_lists(a->results, a->result_count, b->results, b->result_count);
}

const wasm_func_type *wasm_intern_type(wasm_type_set *set, const keel_signature *signature)
{
    const wasm_func_type key = {.signature = *signature};
    wasm_func_type *const *found = tfind(&key, &set->tree, compare_types);
    if (found)
        return *found;

    const size_t count = (size_t)signature->param_count + signature->result_count;
    wasm_func_type *type = malloc(sizeof *type + count * sizeof(keel_type));
    if (!type)
        return NULL;
    keel_type *params = (keel_type *)(type + 1);
    keel_type *results = params + signature->param_count;
    *type = (wasm_func_type){*signature, ++set->count};
    type->signature.params =
        memcpy(params, signature->params, signature->param_count * sizeof *params);
    type->signature.results =
        memcpy(results, signature->results, signature->result_count * sizeof *results);
    if (tsearch(type, &set->tree, compare_types))
        return type;
    free(type);
    return NULL;
}

void wasm_type_set_free(wasm_type_set *set)
{
    tdestroy(set->tree, free);
}
