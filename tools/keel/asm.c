/* `keel asm`: lists the machine code of a file. */
#include "listing.h"
#include "tool.h"

static outcome print_object(const keel_object *object, const keel_target *target)
{
    keel_disassembler disassembler;
    const bool is_known = keel_disassembler_open(&disassembler, target);
    printf("; %s, %u bytes, features ", object->machine->name, object->size);
    print_features(object->machine, object->features);
    puts(is_known ? "" : "\n; there is no disassembler for the target here");
    const bool is_whole = print_listing(object, &disassembler, 0, object->size);
    keel_disassembler_close(&disassembler);
    return is_whole ? SUCCESS : complain(FAILURE, "out of memory");
}

outcome asm_command(const options *o)
{
    if (o->compiler.tier == KEEL_TIER_INTERP)
        return complain(FAILURE,
                        "the interp tier makes no machine code: 'keel print' shows its IR");
    keel_text *text = load_file(o->operands[0], o->compiler, false);
    if (!text)
        return FAILURE;
    outcome result = print_object(text->object, o->compiler.target);
    keel_text_free(text);
    return result;
}
