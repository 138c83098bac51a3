/* The code heap: it gives objects an address in a space, and finds code again from a pc.
 *
 * No page is writable and executable at one address. Every call here is thread-safe, though nothing
 * may be in use when it is freed. One that takes no error cannot fail. */
#ifndef KEEL_CODE_H
#define KEEL_CODE_H

#include <keel/op.h>
#include <keel/space.h>

KEEL_BEGIN_DECLS

typedef struct keel_heap keel_heap;

/* A placed object. The heap owns it. */
typedef struct keel_code keel_code;

/* The caller frees it, and the space must outlive it. NULL if memory runs out. Executable memory is
 * first asked for when machine code is placed. */
KEEL_API keel_heap *keel_heap_new(keel_space *space, const keel_allocator *allocator,
                                  keel_error *error);

/* Frees all the code that is still in it, none of which may be running. Accepts NULL. */
KEEL_API void keel_heap_free(keel_heap *heap);

/* Gets the first executable memory now, as placing would. KEEL_UNSUPPORTED if the system refuses
 * it, and then the heap still takes interpreted code; or KEEL_NO_MEMORY. */
KEEL_API keel_status keel_heap_prepare_code(keel_heap *heap, keel_error *error);

/* Copies the object into the heap, and binds its imports by name. It keeps neither argument. NULL
 * on failure: that of keel_heap_prepare_code, keel_space_link or keel_object_place,
 * KEEL_UNSUPPORTED for another machine or a missing CPU feature, KEEL_MALFORMED for a damaged
 * table, or KEEL_INVALID for an object of NULL. */
KEEL_API keel_code *keel_heap_place(keel_heap *heap, const keel_object *object,
                                    const keel_binding *bindings, size_t binding_count,
                                    keel_error *error);

/* Registers code that someone else placed, such as the loader, so that it can be invoked and its
 * traps caught. Its memory and its sections' bytes must outlive the result. NULL on failure:
 * KEEL_MALFORMED for a damaged table, KEEL_INVALID if the heap has code there, or KEEL_NO_MEMORY.
 */
KEEL_API keel_code *keel_heap_adopt(keel_heap *heap, const keel_placement *placement,
                                    keel_error *error);

/* None of its functions may be running. Accepts NULL. */
KEEL_API void keel_code_free(keel_code *code);

/* Where the code's first byte is. */
KEEL_API keel_addr keel_code_start(const keel_code *code);

/* The address of a function of any tier; 0 if the symbol is not one. */
KEEL_API keel_addr keel_code_address(const keel_code *code, keel_symbol function);

/* The address of the first function with this name, or 0. It searches them in turn. */
KEEL_API keel_addr keel_code_find(const keel_code *code, const char *name);

/* A pointer to cast and call. NULL unless the function is machine code of the C convention in the
 * host's space. */
typedef void keel_c_function(void);
KEEL_API keel_c_function *keel_code_pointer(const keel_code *code, keel_symbol function);

/* What the side tables say of one function. The strings last as long as its code. */
typedef struct keel_function_info {
    const keel_code *code;
    const char *name;
    const char *signature; /* "" for an assembled function that was given none */
    keel_addr address;
    uint32_t size;
    uint32_t position;    /* the VM's own, of the pc or the call by which it was found; else 0 */
    keel_addr header;     /* a later entry has its function's */
    uint32_t header_size; /* 0 if it has none */
} keel_function_info;

/* Finds the function that holds `pc`. Safe in a signal handler. */
KEEL_API bool keel_heap_lookup(const keel_heap *heap, keel_addr pc, keel_function_info *info);

/* Copy `size` bytes from or to `offset` in the header of the code's function that holds `pc`.
 * KEEL_INVALID if they are not all in it. A write fails as keel_code_patch does, and is atomic only
 * to these two calls. */
KEEL_API keel_status keel_code_read_header(const keel_code *code, keel_addr pc, uint32_t offset,
                                           void *bytes, uint32_t size, keel_error *error);
KEEL_API keel_status keel_code_write_header(keel_code *code, keel_addr pc, uint32_t offset,
                                            const void *bytes, uint32_t size, keel_error *error);

/* The cause that the trap table gives for `pc`, or KEEL_TRAP_NONE. Safe in a signal handler. */
KEEL_API keel_cause keel_code_trap_at(const keel_code *code, keel_addr pc);

KEEL_END_DECLS

#endif
