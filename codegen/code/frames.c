/* Reading the shapes of frames from the side tables, and finding where a walk starts. */
#include "code/frames.h"

const keel_frame_shape *keel_shape_learn(keel_shapes *shapes, uint32_t item, keel_addr within,
                                         keel_addr pc)
{
    keel_function function;
    if (!keel_function_at(shapes->heap, within, &function) || function.code->interpreted)
        return NULL;
    const uint32_t usual_depth = keel_column(function.row, KEEL_FUNCTION_DEPTH);
    const uint32_t depth = keel_value_at(function.code, KEEL_TABLE_DEPTHS, pc, usual_depth);
    const uint32_t return_depth = keel_column(function.row, KEEL_FUNCTION_RETURN);
    shapes->items[item] = (keel_frame_shape){
        .pc = pc,
        .function = function,
        .depth = depth,
        .usual_depth = usual_depth,
        .return_depth = return_depth <= depth ? return_depth : 0,
        .pops = keel_column(function.row, KEEL_FUNCTION_POPS),
        .map = keel_value_at(function.code, KEEL_TABLE_MAPS, pc, KEEL_MAP_EMPTY),
        .is_stub = keel_function_has(&function, KEEL_FUNCTION_IS_STUB),
    };
    return &shapes->items[item];
}

/* A trap's shape borrows an item, and is never found again as a return address's. */
keel_machine_frame keel_frame_at_trap(keel_shapes *shapes, const keel_fault *fault)
{
    shapes->known &= ~(uint64_t)1;
    return (keel_machine_frame){.shape = keel_shape_learn(shapes, 0, fault->pc, fault->pc),
                                .sp = fault->sp + keel_reserved_bytes(shapes->heap),
                                .link = fault->link,
                                .window = fault->window};
}

/* Its window could be anywhere, as a callee that makes a tail call moves it. */
keel_machine_frame keel_frame_at_exit(keel_shapes *shapes, const keel_anchor *anchor)
{
    return (keel_machine_frame){.shape = keel_shape_at_return(shapes, anchor->exit_pc),
                                .sp = anchor->exit_sp,
                                .link = anchor->exit_link};
}

keel_addr keel_load_foreign_word(keel_space *space, keel_addr address)
{
    const keel_machine *machine = space->machine;
    const void *bytes = space->view(space, address, machine->word_size);
    return bytes ? keel_read(bytes, machine->word_size, machine->byte_order) : 0;
}

void keel_store_foreign_word(keel_space *space, keel_addr address, keel_addr word)
{
    const keel_machine *machine = space->machine;
    void *bytes = space->view(space, address, machine->word_size);
    if (bytes)
        keel_write(bytes, machine->word_size, machine->byte_order, word);
}
