/* The routines that core needs on a host with no port. The compiler tells what can be known of it.
 */
#include <keel/ffi_filler.h>
#include <keel/host.h>
#include <keel/machine.h>

#include <stdalign.h>

/* The address map is four ranges in 2^37 bytes of a 64-bit space, or in 2^30 of a 32-bit one. */
#define UNIT ((uint64_t)1 << (sizeof(void *) == 8 ? 34 : 27))
#define IO_BYTES 0x100000

static const keel_machine machine = {
    .name = KEEL_HOST_PROCESSOR,
    .word_size = sizeof(void *),
    .byte_order = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? KEEL_BIG_ENDIAN : KEEL_LITTLE_ENDIAN,
    .largest_page = 65536,
    .stack_alignment = alignof(max_align_t),
    .image_area = {.start = 4 * UNIT, .size = 2 * UNIT},
    .io_area = {.start = 4 * UNIT - IO_BYTES, .size = IO_BYTES},
    .local_mutable_area = {.start = 2 * UNIT, .size = UNIT},
    .local_immutable_area = {.start = 3 * UNIT, .size = UNIT - IO_BYTES},
};

const keel_machine *keel_host_machine(void)
{
    return &machine;
}

keel_features keel_host_features(void)
{
    return 0;
}

/* Only a port knows the registers. A listener here takes a fault by its `escape`. */
void keel_host_read_context(const void *context, keel_fault *fault)
{
    (void)context;
    (void)fault;
}

void keel_host_write_context(void *context, const keel_fault *fault)
{
    (void)context;
    (void)fault;
}

void keel_host_flush_code(const void *code, const void *written, size_t size)
{
    (void)written;
    char *start = (char *)(uintptr_t)code;
    __builtin___clear_cache(start, start + size);
}

size_t keel_host_write_constant_function(uint8_t *to, uint8_t value) /* NOLINT(*-non-const-*) */
{
    (void)to;
    (void)value;
    return 0;
}

#ifdef __s390__
/* A struct of just one float travels as that does, unless it is an array of one. */
bool keel_host_ffi_hides_float(keel_field field)
{
    return field.is_in_array;
}
#endif
