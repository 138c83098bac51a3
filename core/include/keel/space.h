/* Address spaces: where code and its data live. The running process is one, and a simulator is
 * another, so nothing that goes through a space takes a target address for a host pointer. */
#ifndef KEEL_SPACE_H
#define KEEL_SPACE_H

#include <keel/fault.h>
#include <keel/object.h>

KEEL_BEGIN_DECLS

typedef enum keel_access {
    KEEL_ACCESS_NONE, /* reserved: any use faults */
    KEEL_ACCESS_READ,
    KEEL_ACCESS_WRITE, /* and read */
} keel_access;

/* Executable memory. It runs at `address` and is written through `writable`, a second view. */
typedef struct keel_code_block {
    keel_addr address;
    uint8_t *writable;
    size_t size;
    void *owner; /* the space's own record of it; NULL if the VM mapped it */
} keel_code_block;

typedef struct keel_space keel_space;

/* What stands in, in a simulator, for the signals and the mappings of a process. */
typedef struct keel_guest_hooks {
    /* As `map` with KEEL_ACCESS_NONE, at an address. KEEL_SYSTEM if that is taken. */
    keel_status (*map_at)(keel_space *space, keel_addr address, uint64_t size, keel_error *error);
    /* Makes mapped pages readable and executable. */
    keel_status (*seal_code)(keel_space *space, keel_addr address, uint64_t size,
                             keel_error *error);
    /* As the space's `call`, and shows the listener each fault on the way. */
    keel_status (*call)(keel_space *space, keel_addr function, keel_addr argument,
                        keel_fault_listener *listener, void *user, keel_error *error);
    /* How many calls are under way. After a longjmp out of some, `unwind` ends those. */
    uint32_t (*depth)(keel_space *space);
    void (*unwind)(keel_space *space, uint32_t depth);
} keel_guest_hooks;

/* Sizes and addresses of mappings are multiples of page_size. The host's hooks are thread-safe. */
struct keel_space {
    const keel_machine *machine;
    keel_features features;
    uint32_t page_size;
    /* Addresses are host pointers, and a fault arrives as a signal (keel/fault.h). */
    bool native;
    /* A load through a code block's address sees a store through its other view with no flush. */
    bool has_coherent_views;

    /* Zero-filled memory, which costs nothing until it is touched. */
    keel_status (*map)(keel_space *space, uint64_t size, keel_access access, keel_addr *address,
                       keel_error *error);
    keel_status (*protect)(keel_space *space, keel_addr address, uint64_t size, keel_access access,
                           keel_error *error);
    void (*unmap)(keel_space *space, keel_addr address, uint64_t size);

    /* Fails with KEEL_UNSUPPORTED where executable memory is refused. After fork, each process has
     * its own copy of a block, at the same two addresses. */
    keel_status (*map_code)(keel_space *space, size_t size, keel_code_block *block,
                            keel_error *error);
    /* Makes bytes written through the writable view the ones that run. */
    void (*flush_code)(keel_space *space, const keel_code_block *block, size_t offset, size_t size);
    void (*unmap_code)(keel_space *space, const keel_code_block *block);

    /* Optional: as map_code, in place of pages that the caller has. The bytes of `kept`, which lie
     * among them, stay as they are, and other threads may be running them. After unmap_code the
     * pages are the caller's again, and still hold the code. */
    keel_status (*own_code)(keel_space *space, keel_range pages, keel_range kept,
                            keel_code_block *block, keel_error *error);

    /* The host's view of `size` mapped bytes. A simulator returns NULL outside its memory. */
    void *(*view)(keel_space *space, keel_addr address, uint64_t size);

    /* An address at which code in this space reaches a host function. */
    keel_status (*bind)(keel_space *space, void (*function)(void), const char *signature,
                        keel_addr *address, keel_error *error);

    /* Runs the C function `void function(ptr argument)` of this space. */
    keel_status (*call)(keel_space *space, keel_addr function, keel_addr argument,
                        keel_error *error);

    /* NULL for none. Without them, only a native space has traps and images. */
    const keel_guest_hooks *guest;
};

/* The running process. It is never freed. Thread-safe, and never NULL. */
KEEL_API keel_space *keel_host_space(void);

/* Fills the consecutive target words at `cells` with the address of each import. It keeps nothing,
 * and is as thread-safe as the space. The error names the import: KEEL_NOT_FOUND if it is not
 * bound, KEEL_INVALID if it is bound with another signature, KEEL_LIMIT if its address does not fit
 * a word, or KEEL_NO_MEMORY. */
KEEL_API keel_status keel_space_link(keel_space *space, const keel_import *imports,
                                     size_t import_count, const keel_binding *bindings,
                                     size_t binding_count, uint8_t *cells, keel_error *error);

KEEL_END_DECLS

#endif
