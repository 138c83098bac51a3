/* An object's machine code as text, on the standard output. */
#ifndef KEEL_TOOL_LISTING_H
#define KEEL_TOOL_LISTING_H

#include <keel/disassemble.h>
#include <keel/object.h>

/* Prints the rows that start in [from, to); `from` is the start of a function or 0. False if memory
 * runs out. */
bool print_listing(const keel_object *object, const keel_disassembler *disassembler, uint32_t from,
                   uint32_t to);

#endif
