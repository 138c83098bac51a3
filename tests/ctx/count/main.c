/* Runs one of keel-bench's cases of switching, for an emulator to count its instructions.
 * Usage: run-switches CASE ROUNDS */
#include "../../bench/switches.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    switch_case *run;
} cases[] = {
    {"pingpong", raw_pingpong}, {"pingpong-lean", raw_pingpong_lean}, {"fiber", fiber_pingpong},
    {"create", raw_create},     {"fiber-create", fiber_create},
};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 3 && i < KEEL_COUNT(cases); i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            const uintptr_t rounds = strtoul(argv[2], NULL, 10);
            return cases[i].run(rounds) == rounds ? EXIT_SUCCESS : EXIT_FAILURE;
        }
    }
    return 2;
}
