/* The version, and the macros that every other header uses. */
#ifndef KEEL_BASE_H
#define KEEL_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KEEL_VERSION "0.1.0"

#ifdef __cplusplus
#define KEEL_BEGIN_DECLS extern "C" {
#define KEEL_END_DECLS }
#else
#define KEEL_BEGIN_DECLS
#define KEEL_END_DECLS
#endif

#define KEEL_API __attribute__((visibility("default")))
#define KEEL_PRINTF(string, first) __attribute__((format(printf, string, first)))
#define KEEL_INLINE static inline __attribute__((always_inline))
#define KEEL_COLD __attribute__((cold, noinline))
#define KEEL_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define KEEL_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* `?:` for a condition that cannot be predicted, so that the C compiler uses no branch. */
#define KEEL_CHOOSE(condition, then, otherwise) \
    (__builtin_expect_with_probability(!!(condition), 1, 0.5) ? (then) : (otherwise))
#define KEEL_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* An address on the target. It is a host pointer only in the host's own space (keel/space.h). */
typedef uint64_t keel_addr;

#endif
