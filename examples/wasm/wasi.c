/* The WASI calls. A pointer that leads outside the guest's memory is a trap. */
#include "wasi.h"

#include "extent.h"

#include <keel/bits.h>

#include <errno.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

typedef enum wasi_errno {
    WASI_SUCCESS = 0,
    WASI_EAGAIN = 6,
    WASI_EBADF = 8,
    WASI_EFBIG = 22,
    WASI_EINTR = 27,
    WASI_EINVAL = 28,
    WASI_EIO = 29,
    WASI_EISDIR = 31,
    WASI_ENOSPC = 51,
    WASI_ENOSYS = 52,
    WASI_EPIPE = 64,
    WASI_ESPIPE = 70,
} wasi_errno;

static wasi_errno last_error(void)
{
    static const struct {
        int host;
        wasi_errno guest;
    } errors[] = {
        {EAGAIN, WASI_EAGAIN}, {EBADF, WASI_EBADF},   {EFBIG, WASI_EFBIG},
        {EINTR, WASI_EINTR},   {EINVAL, WASI_EINVAL}, {EISDIR, WASI_EISDIR},
        {ENOSPC, WASI_ENOSPC}, {EPIPE, WASI_EPIPE},   {ESPIPE, WASI_ESPIPE},
    };
    for (size_t i = 0; i < KEEL_COUNT(errors); i++)
        if (errors[i].host == errno)
            return errors[i].guest;
    return WASI_EIO;
}

static wasi_state *state(void)
{
    return wasm_running_store()->options.host_state;
}

static uint8_t *guest_bytes(uint32_t pointer, uint64_t size)
{
    const wasm_store *store = wasm_running_store();
    return wasm_bytes_or_trap(wasm_field(store, store->instance, WASM_HEADER_MEMORY), pointer,
                              size);
}

static wasi_errno put(uint32_t pointer, uint32_t size, uint64_t value)
{
    keel_write(guest_bytes(pointer, size), size, KEEL_LITTLE_ENDIAN, value);
    return WASI_SUCCESS;
}

/* Keel passes an i32 as C passes an int32_t, so the calls that follow take those. */

/* ---- Arguments and the environment ---- */

static wasi_errno args_sizes_get(int32_t count_out, int32_t size_out)
{
    size_t count = 0;
    size_t size = 0;
    for (; state()->arguments[count]; count++)
        size += strlen(state()->arguments[count]) + 1;
    put((uint32_t)count_out, 4, count);
    return put((uint32_t)size_out, 4, size);
}

static wasi_errno args_get(int32_t pointers_out, int32_t text_out)
{
    uint32_t pointers = (uint32_t)pointers_out;
    uint32_t text = (uint32_t)text_out;
    for (char *const *argument = state()->arguments; *argument; argument++, pointers += 4) {
        const uint32_t size = (uint32_t)strlen(*argument) + 1;
        put(pointers, 4, text);
        memcpy(guest_bytes(text, size), *argument, size);
        text += size;
    }
    return WASI_SUCCESS;
}

static wasi_errno environ_sizes_get(int32_t count_out, int32_t size_out)
{
    put((uint32_t)count_out, 4, 0);
    return put((uint32_t)size_out, 4, 0);
}

static wasi_errno environ_get(int32_t pointers, int32_t text)
{
    (void)pointers, (void)text;
    return WASI_SUCCESS;
}

/* ---- The standard streams ---- */

static bool is_open(uint32_t fd)
{
    return fd < KEEL_COUNT(state()->closed) && !state()->closed[fd];
}

static wasi_errno transfer(ssize_t (*move)(int, const struct iovec *, int), uint32_t fd,
                           uint32_t vectors, uint32_t count, uint32_t size_out)
{
    if (!is_open(fd))
        return WASI_EBADF;
    /* Either call may move less than was asked, so further vectors can wait. */
    struct iovec pieces[64];
    count = count < KEEL_COUNT(pieces) ? count : KEEL_COUNT(pieces);
    const uint8_t *vector = guest_bytes(vectors, count * 8);
    for (uint32_t i = 0; i < count; i++, vector += 8) {
        const uint32_t size = keel_read_le32(vector + 4);
        pieces[i] = (struct iovec){guest_bytes(keel_read_le32(vector), size), size};
    }
    const ssize_t moved = move((int)fd, pieces, (int)count);
    return moved < 0 ? last_error() : put(size_out, 4, (uint64_t)moved);
}

static wasi_errno fd_read(int32_t fd, int32_t vectors, int32_t count, int32_t size_out)
{
    return transfer(readv, (uint32_t)fd, (uint32_t)vectors, (uint32_t)count, (uint32_t)size_out);
}

static wasi_errno fd_write(int32_t fd, int32_t vectors, int32_t count, int32_t size_out)
{
    return transfer(writev, (uint32_t)fd, (uint32_t)vectors, (uint32_t)count, (uint32_t)size_out);
}

static wasi_errno fd_seek(int32_t fd, int64_t offset, int32_t whence, int32_t position_out)
{
    static const int origins[] = {SEEK_SET, SEEK_CUR, SEEK_END};
    if (!is_open((uint32_t)fd))
        return WASI_EBADF;
    if ((uint32_t)whence >= KEEL_COUNT(origins))
        return WASI_EINVAL;
    const off64_t position = lseek64(fd, offset, origins[whence]);
    return position < 0 ? last_error() : put((uint32_t)position_out, 8, (uint64_t)position);
}

static wasi_errno fd_tell(int32_t fd, int32_t position_out)
{
    return fd_seek(fd, 0, 1, position_out);
}

/* The host's own stream stays open, for the host's messages. */
static wasi_errno fd_close(int32_t fd)
{
    if (!is_open((uint32_t)fd))
        return WASI_EBADF;
    state()->closed[fd] = true;
    return WASI_SUCCESS;
}

/* The C library takes a character device that cannot seek for a terminal. */
static wasi_errno fd_fdstat_get(int32_t fd, int32_t stat_out)
{
    enum {
        TYPE_UNKNOWN = 0,
        TYPE_CHARACTER_DEVICE = 2,
        TYPE_REGULAR_FILE = 4,
        RIGHTS_READ_WRITE = 1 << 1 | 1 << 6,
        RIGHTS_SEEK_TELL = 1 << 2 | 1 << 5,
        STAT_BYTES = 24,
        RIGHTS_OFFSET = 8,
    };
    struct stat64 info;
    if (!is_open((uint32_t)fd) || fstat64(fd, &info) != 0)
        return WASI_EBADF;
    uint8_t *record = memset(guest_bytes((uint32_t)stat_out, STAT_BYTES), 0, STAT_BYTES);
    if (S_ISREG(info.st_mode))
        record[0] = TYPE_REGULAR_FILE;
    else
        record[0] = isatty(fd) ? TYPE_CHARACTER_DEVICE : TYPE_UNKNOWN;
    return put((uint32_t)stat_out + RIGHTS_OFFSET, 8,
               RIGHTS_READ_WRITE | (S_ISREG(info.st_mode) ? RIGHTS_SEEK_TELL : 0));
}

/* No directory is open. The C library asks at start-up, and takes only this for an answer. */
static wasi_errno fd_prestat_get(int32_t fd, int32_t stat_out)
{
    (void)fd, (void)stat_out;
    return WASI_EBADF;
}

/* ---- Clocks, random bytes and exit ---- */

static wasi_errno read_clock(int (*query)(clockid_t, struct timespec *), uint32_t clock,
                             uint32_t nanoseconds_out)
{
    static const clockid_t clocks[] = {CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_PROCESS_CPUTIME_ID,
                                       CLOCK_THREAD_CPUTIME_ID};
    struct timespec time;
    if (clock >= KEEL_COUNT(clocks) || query(clocks[clock], &time) != 0)
        return WASI_EINVAL;
    return put(nanoseconds_out, 8, (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

static wasi_errno clock_res_get(int32_t clock, int32_t resolution_out)
{
    return read_clock(clock_getres, (uint32_t)clock, (uint32_t)resolution_out);
}

static wasi_errno clock_time_get(int32_t clock, uint64_t precision, int32_t time_out)
{
    (void)precision;
    return read_clock(clock_gettime, (uint32_t)clock, (uint32_t)time_out);
}

static wasi_errno random_get(int32_t buffer, int32_t size)
{
    uint8_t *bytes = guest_bytes((uint32_t)buffer, (uint32_t)size);
    for (size_t done = 0; done < (uint32_t)size;) {
        const ssize_t got = getrandom(bytes + done, (uint32_t)size - done, 0);
        if (got < 0)
            return last_error();
        done += (size_t)got;
    }
    return WASI_SUCCESS;
}

static void proc_exit(int32_t code)
{
    state()->exit_code = (uint32_t)code;
    wasm_raise(WASM_TRAP_EXIT);
}

/* The signatures are in Keel's canonical spelling, since imports are compared with them as text. */
/* clang-format off */
#define CALL(name, params) {#name, params " -> i32", (keel_c_function *)(name), 0}
#define REFUSED(name, params) {#name, params " -> i32", NULL, 0}
/* clang-format on */

static const keel_binding functions[] = {
    CALL(args_get, "(i32, i32)"),
    CALL(args_sizes_get, "(i32, i32)"),
    CALL(clock_res_get, "(i32, i32)"),
    CALL(clock_time_get, "(i32, i64, i32)"),
    CALL(environ_get, "(i32, i32)"),
    CALL(environ_sizes_get, "(i32, i32)"),
    CALL(fd_close, "(i32)"),
    CALL(fd_fdstat_get, "(i32, i32)"),
    CALL(fd_prestat_get, "(i32, i32)"),
    CALL(fd_read, "(i32, i32, i32, i32)"),
    CALL(fd_seek, "(i32, i64, i32, i32)"),
    CALL(fd_tell, "(i32, i32)"),
    CALL(fd_write, "(i32, i32, i32, i32)"),
    CALL(random_get, "(i32, i32)"),
    {"proc_exit", "(i32)", (keel_c_function *)proc_exit, 0},
    REFUSED(fd_advise, "(i32, i64, i64, i32)"),
    REFUSED(fd_allocate, "(i32, i64, i64)"),
    REFUSED(fd_datasync, "(i32)"),
    REFUSED(fd_fdstat_set_flags, "(i32, i32)"),
    REFUSED(fd_fdstat_set_rights, "(i32, i64, i64)"),
    REFUSED(fd_filestat_get, "(i32, i32)"),
    REFUSED(fd_filestat_set_size, "(i32, i64)"),
    REFUSED(fd_filestat_set_times, "(i32, i64, i64, i32)"),
    REFUSED(fd_pread, "(i32, i32, i32, i64, i32)"),
    REFUSED(fd_prestat_dir_name, "(i32, i32, i32)"),
    REFUSED(fd_pwrite, "(i32, i32, i32, i64, i32)"),
    REFUSED(fd_readdir, "(i32, i32, i32, i64, i32)"),
    REFUSED(fd_renumber, "(i32, i32)"),
    REFUSED(fd_sync, "(i32)"),
    REFUSED(path_create_directory, "(i32, i32, i32)"),
    REFUSED(path_filestat_get, "(i32, i32, i32, i32, i32)"),
    REFUSED(path_filestat_set_times, "(i32, i32, i32, i32, i64, i64, i32)"),
    REFUSED(path_link, "(i32, i32, i32, i32, i32, i32, i32)"),
    REFUSED(path_open, "(i32, i32, i32, i32, i32, i64, i64, i32, i32)"),
    REFUSED(path_readlink, "(i32, i32, i32, i32, i32, i32)"),
    REFUSED(path_remove_directory, "(i32, i32, i32)"),
    REFUSED(path_rename, "(i32, i32, i32, i32, i32, i32)"),
    REFUSED(path_symlink, "(i32, i32, i32, i32, i32)"),
    REFUSED(path_unlink_file, "(i32, i32, i32)"),
    REFUSED(poll_oneoff, "(i32, i32, i32, i32)"),
    REFUSED(proc_raise, "(i32)"),
    REFUSED(sched_yield, "()"),
    REFUSED(sock_accept, "(i32, i32, i32)"),
    REFUSED(sock_recv, "(i32, i32, i32, i32, i32, i32)"),
    REFUSED(sock_send, "(i32, i32, i32, i32, i32)"),
    REFUSED(sock_shutdown, "(i32, i32)"),
};

const wasm_host wasi_host = {"wasi_snapshot_preview1", functions, KEEL_COUNT(functions),
                             WASI_ENOSYS};
