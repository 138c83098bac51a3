/* keel-planted PORT MISTAKE [OPTION...]: runs the kit on a port that has the mistake, or "none". */
#include "kit.h"
#include "mistakes.h"

#include <keel/targets.h>

#include <stdio.h>

const keel_target *sound;
keel_target harmed;
static kit_subject subject = {.port = &harmed, .cases = KIT_CASES, .tool_prefix = ""};

static bool plant(const char *name)
{
    const mistake *const lists[] = {data_mistakes, rule_mistakes, hook_mistakes};
    for (size_t i = 0; i < KEEL_COUNT(lists); i++) {
        for (const mistake *m = lists[i]; m->name; m++) {
            if (strcmp(m->name, name) == 0) {
                m->plant();
                return true;
            }
        }
    }
    subject.is_unfinished = strcmp(name, "unfinished") == 0;
    subject.is_on_ucontext = strcmp(name, "ucontext") == 0;
    return subject.is_unfinished || subject.is_on_ucontext || strcmp(name, "none") == 0;
}

int main(int argc, char **argv)
{
    sound = argc > 2 ? keel_target_named(argv[1]) : NULL;
    if (sound)
        harmed = *sound;
    if (!sound || !plant(argv[2])) {
        fputs("usage: keel-planted PORT MISTAKE [OPTION...]\n", stderr);
        return 2;
    }
    return kit_run(&subject, argv + 3, (size_t)argc - 3);
}
