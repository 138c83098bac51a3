/* Compiles random programs for every port, and hashes all that an object holds. */
#include "digest.h"

#include "generate.h"

#include <keel/port.h>
#include <keel/targets.h>

#include <inttypes.h>
#include <stdio.h>

static uint64_t mix(uint64_t hash, uint64_t value)
{
    return (hash ^ value) * UINT64_C(0x100000001b3);
}

static uint64_t mix_bytes(uint64_t hash, const uint8_t *bytes, uint32_t size)
{
    for (uint32_t i = 0; i < size; i++)
        hash = mix(hash, bytes[i]);
    return mix(hash, size);
}

static uint64_t hash_of(const keel_object *object)
{
    uint64_t hash = mix_bytes(object->alignment, object->bytes, object->size);
    for (uint32_t i = 0; i < object->section_count; i++)
        hash = mix_bytes(hash, object->sections[i].bytes, object->sections[i].size);
    for (uint32_t i = 0; i < object->reloc_count; i++) {
        const keel_reloc *reloc = &object->relocs[i];
        const uint32_t fields[] = {reloc->offset, reloc->kind, reloc->target,
                                   (uint32_t)reloc->addend};
        for (size_t n = 0; n < KEEL_COUNT(fields); n++)
            hash = mix(hash, fields[n]);
    }
    return hash;
}

static bool print_digest(const keel_target *target, uint64_t seed)
{
    program_plan plan = plan_program(seed, target);
    rng features = {seed};
    const keel_compiler_options options = {.target = target,
                                           .features = random_bits(&features),
                                           .tier = seed / KEEL_WORD_FORMS % 2 ? KEEL_TIER_OPT
                                                                              : KEEL_TIER_FAST,
                                           .pin_count = plan.pin_count,
                                           .word_form = (keel_word_form)(seed % KEEL_WORD_FORMS)};
    plan.swaps &= plan_suits(&plan, target, options.features);
    keel_error error;
    keel_compiler *compiler = keel_compiler_new(&options, &error);
    const keel_object *object = NULL;
    if (compiler) {
        generate_program(&plan, compiler, false);
        object = keel_compiler_finish(compiler);
        error = *keel_compiler_error(compiler);
    }
    if (object)
        printf("%s %" PRIu64 " %016" PRIx64 "\n", target->machine->name, seed, hash_of(object));
    else
        fprintf(stderr, "%s: seed %" PRIu64 ": %s\n", target->machine->name, seed, error.message);
    keel_compiler_free(compiler);
    return object != NULL;
}

bool print_digests(uint64_t count)
{
    for (size_t port = 0; keel_target_at(port); port++)
        for (uint64_t seed = 1; seed <= count; seed++)
            if (!print_digest(keel_target_at(port), seed))
                return false;
    return true;
}
