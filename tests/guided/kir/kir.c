/* Any text is refused with a place, or else prints, reads back, and compiles for the ports. */
#include "guided/ir_oracle.h"

enum {
    WAYS_PER_INPUT = 2
};

static void require_place(const keel_error *error)
{
    const char *rest = error->message + strlen("text:");
    require(error->status != KEEL_OK && strncmp(error->message, "text:", strlen("text:")) == 0 &&
                *rest >= '1' && *rest <= '9' && strstr(rest, ": "),
            "an error has no place", error->message);
}

/* The printed text chooses, so that an edit that means nothing tries no other port. */
static void compile_for_ports(const char *bytes, size_t size, const char *printed)
{
    uint32_t hash = 0;
    for (; *printed; printed++)
        hash = hash * 33 + (uint8_t)*printed;
    for (uint32_t i = 0; i < WAYS_PER_INPUT; i++) {
        const keel_text_options options = {.compiler = way_to_compile(hash >> 8 * i),
                                           .export_all = true};
        keel_error error = {0};
        keel_text *text = keel_text_read(bytes, size, &options, &error);
        require(text || is_fair_refusal(&error, options.compiler.target),
                "a port refuses what the verifier accepts", error.message);
        keel_text_free(text);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    keel_error error = {0};
    char *printed = reprinted((const char *)data, size, &error);
    if (!printed) {
        require_place(&error);
        return 0;
    }
    require_round_trip(printed);
    compile_for_ports((const char *)data, size, printed);
    free(printed);
    return 0;
}
