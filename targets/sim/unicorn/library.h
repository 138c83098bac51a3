/* Unicorn's shared library. It takes milliseconds to load, so that waits until an engine opens. */
#ifndef KEEL_UNICORN_LIBRARY_H
#define KEEL_UNICORN_LIBRARY_H

#include <unicorn/unicorn.h>

/* clang-format off */
#define UNICORN_FUNCTIONS(X) \
    X(close) X(context_alloc) X(context_free) X(context_restore) X(context_save) \
    X(ctl) X(emu_start) X(emu_stop) X(hook_add) X(mem_map) \
    X(mem_map_ptr) X(mem_read) X(mem_unmap) X(mem_write) X(open) \
    X(query) X(reg_read) X(reg_write) X(strerror)
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is being declared. */
#define UNICORN_MEMBER(name) __typeof__(uc_##name) *name;
typedef struct unicorn_library {
    UNICORN_FUNCTIONS(UNICORN_MEMBER)
} unicorn_library;

/* UC.open is uc_open, once an engine has opened. */
extern unicorn_library keel_unicorn_library;
#define UC keel_unicorn_library

#endif
