/* The host routines that a port need not define. */
#include <keel/ffi_filler.h>
#include <keel/host.h>
#include <keel/machine.h>

/* A linker takes no more from an archive for a symbol that has a weak definition, so this makes it
 * take the port's file too. */
__attribute__((used)) static const keel_machine *(*const port)(void) = keel_host_machine;

/* A host that has windows defines its own. */
__attribute__((weak)) void keel_host_flush_windows(void)
{
}

/* And so does one whose libffi needs help. */
__attribute__((weak)) keel_ffi_fillers keel_host_ffi_fillers(const keel_signature *signature)
{
    (void)signature;
    return (keel_ffi_fillers){0, 0};
}

__attribute__((weak)) bool keel_host_ffi_splits(const keel_struct_facts *facts)
{
    (void)facts;
    return false;
}

__attribute__((weak)) bool keel_host_ffi_hides_float(keel_field field)
{
    (void)field;
    return false;
}

/* These four suit a host with no port, or with no windows and instructions of four bytes. */
__attribute__((weak)) keel_saved_register keel_host_find_register(void *context, uint32_t reg,
                                                                  keel_type type)
{
    (void)context;
    (void)reg;
    (void)type;
    return (keel_saved_register){0};
}

__attribute__((weak)) keel_addr keel_host_after_access(keel_addr pc)
{
    return pc + 4;
}

__attribute__((weak)) void keel_host_close_window(void *context)
{
    (void)context;
}

__attribute__((weak)) bool keel_host_has_coherent_views(void)
{
    return false;
}
