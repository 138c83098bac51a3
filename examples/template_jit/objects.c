/* Objects, and a collector that copies the live ones between two spaces. */
#include "vm.h"

#include <keel/roots.h>

#include <stdlib.h>
#include <string.h>

/* In place of the class of an object that has moved. Its first field then says where. */
#define MOVED UINTPTR_MAX

void start_space(vm *v, uint32_t index)
{
    v->next = (uintptr_t)v->spaces[index];
    v->end = v->next + sizeof v->spaces[index];
}

static uint32_t field_count(const vm *v, uintptr_t class_index)
{
    return v->program->classes[class_index].field_count;
}

oop new_object(vm *v, uint32_t class_index, const oop *fields)
{
    instance *o = (instance *)v->next;
    const size_t bytes = field_count(v, class_index) * sizeof(oop);
    o->class_index = class_index;
    memcpy(o->fields, fields, bytes);
    v->next += sizeof *o + bytes;
    return (oop)o + 1;
}

static oop forward(vm *v, oop old)
{
    if (!is_object(old))
        return old;
    instance *o = to_object(old);
    if (o->class_index != MOVED) {
        o->fields[0] = new_object(v, (uint32_t)o->class_index, o->fields);
        o->class_index = MOVED;
    }
    return o->fields[0];
}

static keel_addr visit_root(keel_addr ref, void *user)
{
    return forward(user, (oop)ref);
}

void collect(vm *v, uintptr_t bytes)
{
    const uint32_t from = v->collections++ % 2;
    start_space(v, !from);
    uintptr_t scan = v->next;

    for (uint32_t i = 0; i < LITERAL_COUNT; i++)
        v->literals[i] = forward(v, v->literals[i]);
    if (keel_visit_stack(&v->anchor, visit_root, v, &v->error) != KEEL_OK ||
        keel_visit_heap(v->heap, visit_root, v, &v->error) != KEEL_OK)
        abort(); /* with half of the objects moved, there is no going on */

    while (scan < v->next) {
        instance *o = (instance *)scan;
        const uint32_t count = field_count(v, o->class_index);
        for (uint32_t i = 0; i < count; i++)
            o->fields[i] = forward(v, o->fields[i]);
        scan = (uintptr_t)&o->fields[count];
    }
    /* So that a reference that was missed cannot go on working. */
    memset(v->spaces[from], 0x55, sizeof v->spaces[from]);
    if (v->end - v->next < bytes)
        keel_raise(&v->anchor, OUT_OF_MEMORY);
}
