/* `keel probe`: the addresses that can be had here, and an address map that lies within them. */
#include "tool.h"

#include <keel/file.h>
#include <keel/image.h>

#include <inttypes.h>
#include <stdlib.h>

enum {
    GRAIN = 1 << 16, /* what one experiment reserves; emulators are slow to reserve gigabytes */
    CELLS = 4096,    /* into which the addresses are divided */
    STRIDE = 32,     /* cells that are tried as one, before each is */
    IO_SIZE = 1 << 20,
};

#define LARGEST_UNIT (UINT64_C(1) << 32)

/* An experiment sees only the pages that it tries, so the rest are looked up in `maps`. */
static bool is_mapped(const char *maps, keel_range range)
{
    for (const char *line = maps; line && *line; line = strchr(line + 1, '\n')) {
        char *rest;
        keel_addr start = strtoull(line, &rest, 16);
        if (*rest == '-' && start < range.start + range.size &&
            range.start < strtoull(rest + 1, NULL, 16))
            return true;
    }
    return false;
}

static bool can_reserve(keel_addr start)
{
    keel_range reserved;
    if (start == 0 || keel_area_reserve((keel_range){start, GRAIN}, 0, KEEL_IMAGE_FIXED, &reserved,
                                        NULL) != KEEL_OK)
        return false;
    keel_area_release(reserved);
    return true;
}

static bool is_usable(const char *maps, keel_range range)
{
    return range.size >= GRAIN && !is_mapped(maps, range) && can_reserve(range.start) &&
           can_reserve(range.start + range.size - GRAIN);
}

/* The bits of the highest address that can be had, from a few tries in each power of two. */
static uint32_t count_address_bits(void)
{
    uint32_t bits = sizeof(void *) == 4 ? 32 : 63;
    for (; bits > 28; bits--) {
        for (uint64_t sixteenths = 8; sixteenths < 16; sixteenths++) {
            if (can_reserve(sixteenths << (bits - 4)))
                return bits;
        }
    }
    return bits;
}

static void print_range(const char *name, keel_range range, const char *remark)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB"};
    size_t unit = 0;
    while (unit + 1 < KEEL_COUNT(units) && range.size >> (20 + 10 * unit) >= 10)
        unit++;
    const int digits = 2 * sizeof(void *);
    printf("  %s0x%0*" PRIx64 " to 0x%0*" PRIx64 "  %5" PRIu64 " %s%s\n", name, digits, range.start,
           digits, range.start + range.size, range.size >> (10 + 10 * unit), units[unit], remark);
}

/* A stride of cells, one cell, or 0. */
static uint64_t usable_from(const char *maps, keel_addr start, uint64_t cell)
{
    if (start >= CELLS * cell)
        return 0;
    if (start / cell % STRIDE == 0 && is_usable(maps, (keel_range){start, STRIDE * cell}))
        return STRIDE * cell;
    return is_usable(maps, (keel_range){start, cell}) ? cell : 0;
}

/* Returns the largest. */
static keel_range print_usable_ranges(const char *maps)
{
    const uint64_t cell = KEEL_BIT(count_address_bits()) / CELLS;
    keel_range largest = {0};
    keel_range run = {0};
    printf("Usable in this process, in steps of %#" PRIx64 ":\n", cell);
    while (run.start < CELLS * cell) {
        for (uint64_t size; (size = usable_from(maps, run.start + run.size, cell)) > 0;)
            run.size += size;
        if (run.size > 0)
            print_range("", run, "");
        largest = run.size > largest.size ? run : largest;
        run = (keel_range){run.start + run.size + cell, 0};
    }
    return largest;
}

typedef struct address_map {
    keel_range areas[4];
} address_map;

static const char *const area_names[] = {"image_area", "io_area", "local_mutable_area",
                                         "local_immutable_area"};

/* In the middle, as what lies at either end of a gap grows into it, and moves from run to run. */
static address_map map_within(keel_range gap)
{
    uint64_t unit = LARGEST_UNIT;
    while (unit > gap.size / 8)
        unit /= 2;
    const keel_addr middle = (gap.start + gap.size / 2) / unit * unit;
    return (address_map){{{middle, 2 * unit},
                          {middle - IO_SIZE, IO_SIZE},
                          {middle - 2 * unit, unit},
                          {middle - unit, unit - IO_SIZE}}};
}

static void print_ports_map(const char *maps)
{
    const keel_machine *machine = keel_host_machine();
    const address_map map = {{machine->image_area, machine->io_area, machine->local_mutable_area,
                              machine->local_immutable_area}};
    printf("\nThe map of %s:\n", machine->name);
    for (size_t i = 0; i < KEEL_COUNT(map.areas); i++) {
        char name[32];
        snprintf(name, sizeof name, "%-22s", area_names[i]);
        print_range(name, map.areas[i],
                    is_usable(maps, map.areas[i]) ? "  usable" : "  NOT usable");
    }
}

outcome probe_command(const options *o)
{
    (void)o;
    size_t size;
    char *maps = (char *)keel_file_read("/proc/self/maps", NULL, &size, NULL);
    const keel_range gap = print_usable_ranges(maps);
    print_ports_map(maps);
    free(maps);
    if (gap.size < UINT64_C(16) * IO_SIZE)
        return complain(FAILURE, "no range is large enough for an address map");

    const address_map map = map_within(gap);
    puts("\nA map for a port's keel_machine:");
    for (size_t i = 0; i < KEEL_COUNT(map.areas); i++)
        printf("    .%s = {.start = %#" PRIx64 ", .size = %#" PRIx64 "},\n", area_names[i],
               map.areas[i].start, map.areas[i].size);
    return SUCCESS;
}
