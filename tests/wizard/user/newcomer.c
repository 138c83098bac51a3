/* Uses a machine whose port has only just been scaffolded. It takes a portable image. */
#include "../../portable/traveller.h"

#include <keel/ctx.h>
#include <keel/keep.h>
#include <keel/port.h>
#include <keel/portable.h>
#include <keel/targets.h>

#include <stdio.h>
#include <stdlib.h>

keel_status keel_s390x_register(keel_error *error);

static keel_error error;

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "it is not so that %s. %s\n", what, error.message);
        exit(1);
    }
}

static void register_port(void)
{
    require(!keel_target_named("s390x"), "Keel lacks the port");
    require(keel_s390x_register(&error) == KEEL_OK, "the port registers");
    require(keel_s390x_register(NULL) == KEEL_INVALID, "it does so only once");
    const keel_target *port = keel_target_named("s390x");
    require(port && port->machine == keel_host_machine(), "the port's host.c is the one linked");
    require(!keel_target_host(), "an unfinished port is not the host's");
    printf("registered %s\n", port->machine->name);
}

static keel_ctx *other;

static void *hand_over(keel_ctx *from, void *value, void *unused)
{
    (void)unused;
    other = from;
    return value;
}

static void count_resumptions(void *unused, void *count)
{
    (void)unused;
    for (;; count = keel_ctx_switch(other, hand_over, NULL, NULL))
        ++*(int *)count;
}

static void switch_contexts(void)
{
    static char stack[65536];
    int count = 0;
    other = keel_ctx_make(stack, sizeof stack, count_resumptions, NULL);
    for (int i = 0; i < 3; i++)
        keel_ctx_switch(other, hand_over, &count, NULL);
    printf("switched %d times\n", count);
}

/* check_traveller runs the image's functions. */
static void import_image(const char *text)
{
    const keel_compiler_options compiler = {.tier = KEEL_TIER_INTERP};
    const keel_import_options options = {NULL, keel_keep_again, &compiler, NULL};
    require(keel_image_import(text, "away.img", &options, &error) == KEEL_OK, "the image imports");
    require(check_traveller("away.img", &error) == KEEL_OK, "the interpreter runs it");
    puts("imported and ran an image");
}

int main(int argc, char **argv)
{
    require(argc == 2, "an image is named");
    register_port();
    switch_contexts();
    import_image(argv[1]);
    return 0;
}
