/* The wrappers that the linker puts in front of the mapping calls. */
#include "policy.h"

#include <keel/host.h>

#include <errno.h>
#include <stdint.h>
#include <sys/mman.h>

test_policy policy;

typedef size_t function_writer(uint8_t *to, uint8_t value);
typedef void cache_clearer(char *start, char *end);

__typeof__(mmap64) __real_mmap64, __wrap_mmap64;
__typeof__(mprotect) __real_mprotect, __wrap_mprotect;
__typeof__(memfd_create) __real_memfd_create, __wrap_memfd_create;
__typeof__(keel_host_flush_code) __real_keel_host_flush_code, __wrap_keel_host_flush_code;
cache_clearer __real___clear_cache, __wrap___clear_cache;
function_writer __real_keel_host_write_constant_function, __wrap_keel_host_write_constant_function;

static bool refuses(bool condition, int number)
{
    if (condition)
        errno = number;
    return condition;
}

static bool asks_to_execute(int protection)
{
    if ((protection & PROT_EXEC) && (protection & PROT_WRITE))
        policy.writable_and_executable_requests++;
    return protection & PROT_EXEC;
}

void *__wrap_mmap64(void *start, size_t size, int protection, int flags, int file, off_t offset)
{
    if (refuses(asks_to_execute(protection) && policy.refuses_executable_mmap, EACCES) ||
        refuses((flags & MAP_SHARED) && policy.has_no_shared_memory, ENOMEM))
        return MAP_FAILED;
    if ((protection & PROT_EXEC) && (flags & MAP_FIXED))
        policy.executable_remaps++;
    return __real_mmap64(start, size, protection, flags, file, offset);
}

int __wrap_mprotect(void *start, size_t size, int protection)
{
    if (refuses(asks_to_execute(protection) && policy.refuses_executable_mprotect, EACCES))
        return -1;
    return __real_mprotect(start, size, protection);
}

int __wrap_memfd_create(const char *name, unsigned flags)
{
    return refuses(policy.refuses_memfd, EPERM) ? -1 : __real_memfd_create(name, flags);
}

size_t __wrap_keel_host_write_constant_function(uint8_t *to, uint8_t value)
{
    return __real_keel_host_write_constant_function(to, policy.misses_rewrites ? 1 : value);
}

void __wrap_keel_host_flush_code(const void *code, const void *written, size_t size)
{
    policy.flushed = (keel_range){(uintptr_t)code, size};
    __real_keel_host_flush_code(code, written, size);
}

#ifdef __mips__
int __real_cacheflush(void *start, int size, int caches);
int __wrap_cacheflush(void *start, int size, int caches);

int __wrap_cacheflush(void *start, int size, int caches)
{
    policy.cleared = (keel_range){(uintptr_t)start, (uint64_t)size};
    return __real_cacheflush(start, size, caches);
}
#endif

void __wrap___clear_cache(char *start, char *end)
{
    policy.cleared = (keel_range){(uintptr_t)start, (uint64_t)(end - start)};
    __real___clear_cache(start, end);
}
