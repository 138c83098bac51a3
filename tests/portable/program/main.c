/* `keel-traveller save|check FILE` and `keel-traveller machine`, for travel.sh. */
#include "traveller.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return puts(keel_host_machine()->name) < 0;
    const keel_compiler_options compiler = host_compiler();
    keel_error error;
    keel_status status = strcmp(argv[1], "save") == 0 ? save_traveller(argv[2], &compiler, &error)
                                                      : check_traveller(argv[2], &error);
    if (status != KEEL_OK) {
        fprintf(stderr, "%s: %s\n", argv[2], error.message);
        return 1;
    }
    printf("%s %s\n", argv[1], keel_host_machine()->name);
    return 0;
}
