/* An object's instructions as GNU objdump reads them, in Intel syntax, with single spaces.
 *
 * So that a line says the same wherever it lies, padding is left out, and addresses are rewritten:
 *     je @+2                        the line after next
 *     call @-5, [@-5]               five lines back
 *     QWORD PTR [=0x7fffffff]       a pool entry with these bits
 *     QWORD PTR [puts]              an import's cell
 * On i386, [@-5] is an offset from the register that a call and a pop have just filled.
 * A pool or a jump table is the one line "(data)". */
#ifndef KEEL_TESTS_X86_LISTING_H
#define KEEL_TESTS_X86_LISTING_H

#include <keel/alloc.h>
#include <keel/object.h>

enum {
    LINE_SIZE = 72
};

typedef struct line {
    uint32_t offset;
    uint32_t size;
    char text[LINE_SIZE];
} line;

typedef KEEL_ARRAY(line) listing;

listing disassemble(const keel_object *object);
void free_listing(listing *lines);

#endif
