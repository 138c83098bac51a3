/* `keel targets`: the ports of this build. */
#include "tool.h"

#include <keel/inspect.h>
#include <keel/sim_unicorn.h>
#include <keel/targets.h>

static const char *how_it_runs(const keel_target *target)
{
    if (target == keel_target_host())
        return "run, test, ";
    if (keel_own_engine(target))
        return "run and test (in Keel's simulator), ";
    return keel_any_engine(target) ? "run and test (in Unicorn), " : "";
}

static void print_target(const keel_target *target)
{
    keel_target_info info = keel_target_describe(target);
    const keel_machine *machine = info.machine;
    bool is_host = target == keel_target_host();
    printf("%s%s\n  %s\n", info.name, is_host ? " (this machine)" : "", info.summary);
    printf("  machine    %u-bit, %s-endian\n", 8 * machine->word_size,
           machine->byte_order == KEEL_BIG_ENDIAN ? "big" : "little");
    printf("  commands   %sasm, print, imm\n  features   ", how_it_runs(target));
    print_features(machine, all_features(machine));
    if (is_host) {
        printf("\n  found here ");
        print_features(machine, keel_host_features());
    }
    printf("\n  tested     %s\n", info.tested);
}

outcome targets_command(const options *o)
{
    (void)o;
    for (size_t i = 0; keel_target_at(i); i++) {
        if (i > 0)
            putchar('\n');
        print_target(keel_target_at(i));
    }
    for (size_t i = 0; keel_target_unfinished_at(i); i++) {
        const keel_target_info info = keel_target_describe(keel_target_unfinished_at(i));
        printf("\n%s (unfinished)\n  %s\n", info.name, info.summary);
    }
    return SUCCESS;
}
