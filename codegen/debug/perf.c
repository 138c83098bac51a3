/* The two files that perf reads. Each belongs to the process, so a forked child starts its own. */
#include "debug/formats.h"

#include <keel/journal.h>

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

enum {
    PERF_TOOLS = KEEL_DEBUG_PERF_MAP | KEEL_DEBUG_JITDUMP,
    DUMP_MAGIC = 0x4a695444,
    DUMP_VERSION = 1,
    RECORD_CODE = 0,
    RECORD_LINES = 2,
    LONGEST_FILE_NAME = sizeof "/jit-4294967295.dump",
};

typedef struct dump_header {
    uint32_t magic;
    uint32_t version;
    uint32_t size;
    uint32_t machine;
    uint32_t padding;
    uint32_t process;
    uint64_t time;
    uint64_t flags;
} dump_header;

typedef struct record_header {
    uint32_t kind;
    uint32_t size;
    uint64_t time;
} record_header;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    uint32_t process; /* that opened them */
    keel_journal map;
    keel_journal dump;
    uint64_t dumped_functions;
    char folder[PATH_MAX - LONGEST_FILE_NAME];
} files;

/* ---- Opening ---- */

static keel_status open_dump(keel_moment now, keel_error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/jit-%" PRIu32 ".dump", files.folder, now.process);
    const dump_header header = {.magic = DUMP_MAGIC,
                                .version = DUMP_VERSION,
                                .size = sizeof header,
                                .machine = keel_elf_machine(),
                                .process = now.process,
                                .time = now.nanoseconds};
    keel_status status = keel_journal_open(&files.dump, path, KEEL_JOURNAL_ANNOUNCED, error);
    if (status == KEEL_OK)
        status = keel_journal_append(&files.dump, &header, sizeof header, error);
    if (status != KEEL_OK)
        keel_journal_close(&files.dump);
    return status;
}

static keel_status open_files(uint32_t tools, keel_moment now, keel_error *error)
{
    if (files.process != now.process) {
        keel_journal_close(&files.map);
        keel_journal_close(&files.dump);
        files.process = now.process;
    }
    keel_status status = KEEL_OK;
    if ((tools & KEEL_DEBUG_PERF_MAP) && !files.map.is_open) {
        char path[sizeof "/tmp/perf-4294967295.map"];
        snprintf(path, sizeof path, "/tmp/perf-%" PRIu32 ".map", now.process);
        status = keel_journal_open(&files.map, path, KEEL_JOURNAL_SHARED, error);
    }
    if (status == KEEL_OK && (tools & KEEL_DEBUG_JITDUMP) && !files.dump.is_open)
        status = open_dump(now, error);
    return status;
}

keel_status keel_perf_start(uint32_t tools, const char *jitdump_folder, keel_error *error)
{
    const char *folder = jitdump_folder && *jitdump_folder ? jitdump_folder : ".";
    if (strlen(folder) >= sizeof files.folder)
        return keel_fail(error, KEEL_LIMIT, "the path of the jitdump's folder is too long");
    pthread_mutex_lock(&lock);
    if ((tools & KEEL_DEBUG_JITDUMP) && !files.dump.is_open)
        memcpy(files.folder, folder, strlen(folder) + 1);
    const keel_status status = open_files(tools, keel_moment_now(), error);
    pthread_mutex_unlock(&lock);
    return status;
}

/* ---- Records ---- */

typedef void put_function(keel_writer *w, const keel_outline *outline,
                          const keel_outlined_function *function, keel_moment now);

static void put_map_line(keel_writer *w, const keel_outline *outline,
                         const keel_outlined_function *function, keel_moment now)
{
    (void)now;
    const char *name = keel_outline_text(outline, function->name);
    char range[sizeof "0123456789abcdef 01234567 "];
    const int length = snprintf(range, sizeof range, "%" PRIxPTR " %" PRIx32 " ",
                                outline->frames.address + function->offset, function->size);
    keel_put_bytes(w, range, (size_t)length);
    keel_put_bytes(w, name, strlen(name));
    keel_put_byte(w, '\n');
}

static uint32_t begin_record(keel_writer *w, uint32_t kind, keel_moment now)
{
    const uint32_t start = w->bytes.count;
    keel_put_bytes(w, &(record_header){.kind = kind, .time = now.nanoseconds},
                   sizeof(record_header));
    return start;
}

static void end_record(keel_writer *w, uint32_t start)
{
    const uint32_t size = w->bytes.count - start;
    keel_put_back(w, start + (uint32_t)offsetof(record_header, size), &size, sizeof size);
}

/* perf ends the last line where it starts, so that is repeated at the function's end. */
static void put_lines_record(keel_writer *w, const keel_outline *outline,
                             const keel_outlined_function *function, keel_moment now)
{
    const uint32_t start = begin_record(w, RECORD_LINES, now);
    keel_put_number(w, outline->frames.address + function->offset, 8);
    keel_put_number(w, function->line_count + 1, 8);
    for (uint32_t i = 0; i <= function->line_count; i++) {
        const bool is_end = i == function->line_count;
        const keel_line *line = &outline->lines.items[function->first_line + i - is_end];
        const uint32_t offset = is_end ? function->offset + function->size : line->offset;
        keel_put_number(w, outline->frames.address + offset, 8);
        keel_put_number(w, line->line, 4);
        keel_put_number(w, 0, 4); /* no discriminator */
        keel_put_string(w, keel_outline_text(outline, outline->files.items[line->file]));
    }
    end_record(w, start);
}

static void put_dump_records(keel_writer *w, const keel_outline *outline,
                             const keel_outlined_function *function, keel_moment now)
{
    const uintptr_t address = outline->frames.address + function->offset;
    if (function->line_count)
        put_lines_record(w, outline, function, now);
    const uint32_t start = begin_record(w, RECORD_CODE, now);
    keel_put_number(w, now.process, 4);
    keel_put_number(w, now.thread, 4);
    keel_put_number(w, address, 8); /* as it is mapped, and as it runs */
    keel_put_number(w, address, 8);
    keel_put_number(w, function->size, 8);
    keel_put_number(w, files.dumped_functions++, 8);
    keel_put_string(w, keel_outline_text(outline, function->name));
    keel_put_bytes(w, (const void *)address, function->size);
    end_record(w, start);
}

static keel_status append(const keel_journal *journal, put_function *put,
                          const keel_outline *outline, keel_moment now, keel_error *error)
{
    keel_writer w = {.allocator = outline->allocator};
    for (uint32_t i = 0; i < outline->functions.count; i++)
        put(&w, outline, &outline->functions.items[i], now);
    const keel_status status =
        w.failed ? keel_fail(error, KEEL_NO_MEMORY, "out of memory for perf's records")
                 : keel_journal_append(journal, w.bytes.items, w.bytes.count, error);
    keel_release(w.allocator, w.bytes.items);
    return status;
}

keel_status keel_perf_add(uint32_t tools, const keel_outline *outline, keel_error *error)
{
    if (!(tools & PERF_TOOLS))
        return KEEL_OK;
    pthread_mutex_lock(&lock);
    const keel_moment now = keel_moment_now();
    keel_status status = open_files(tools, now, error);
    if (status == KEEL_OK && (tools & KEEL_DEBUG_PERF_MAP))
        status = append(&files.map, put_map_line, outline, now, error);
    if (status == KEEL_OK && (tools & KEEL_DEBUG_JITDUMP))
        status = append(&files.dump, put_dump_records, outline, now, error);
    pthread_mutex_unlock(&lock);
    return status;
}
