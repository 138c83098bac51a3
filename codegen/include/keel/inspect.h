/* What a tool needs to show a port, or the contents of an object. Both calls are thread-safe,
 * allocate nothing, and cannot fail. */
#ifndef KEEL_INSPECT_H
#define KEEL_INSPECT_H

#include <keel/object.h>
#include <keel/op.h>

KEEL_BEGIN_DECLS

typedef struct keel_target_info {
    const char *name;
    const keel_machine *machine;
    const char *summary;
    const char *tested;
    const char *capstone_arch; /* such as "x86" and "64"; NULL if Capstone does not know it */
    const char *capstone_mode;
} keel_target_info;

/* Its strings last as long as the target. */
KEEL_API keel_target_info keel_target_describe(const keel_target *target);

typedef enum keel_item_kind {
    KEEL_ITEM_FUNCTION, /* `size` bytes, with a frame whose depth is `value` */
    KEEL_ITEM_TRAP,     /* an instruction that traps with the cause `value` */
    KEEL_ITEM_DEPTH,    /* here the frame's depth is `value` */
    KEEL_ITEM_DATA,     /* `size` bytes among the code, of the keel_data_kind `value` */
    KEEL_ITEM_HEADER,   /* `size` bytes of the VM's, before a function */
    KEEL_ITEM_POSITION, /* from here on the position is `value` */
    KEEL_ITEM_RESUME,   /* the trap here can go on at `value` */
    KEEL_ITEM_REFS,     /* in the stack map here, `size` refs from the frame's offset `value` */
    KEEL_ITEM_DERIVED,  /* and the word at `value`, which moves with the ref at `detail` */
    KEEL_ITEM_SITE,     /* the instructions of site `value`, whose keel_site_use is `detail` */
} keel_item_kind;

typedef enum keel_data_kind {
    KEEL_DATA_JUMP_TABLE,
    KEEL_DATA_POOL,
    KEEL_DATA_VENEER, /* has no size: it marks the first of the veneer's instructions */
} keel_data_kind;

typedef struct keel_item {
    keel_item_kind kind;
    uint32_t offset;
    uint32_t size;
    uint32_t value;
    const char *name; /* these two are a function's */
    const char *signature;
    uint32_t detail; /* for a function, 1 if it is a further entry of the one before */
} keel_item;

typedef void keel_item_visitor(const keel_item *item, void *user);

/* Visits the side tables of an object from the compiler or the assembler: table by table, and
 * within a table by offset, or for sites by number. An item lasts for its visit, and its strings
 * as long as the object. */
KEEL_API void keel_object_walk(const keel_object *object, keel_item_visitor *visit, void *user);

KEEL_END_DECLS

#endif
