/* A plugin for qemu-user that counts the instructions run outside a static program's own text,
 * which are those of the code that it generates. With the option all=on it counts every one. Debian
 * has no header for QEMU's interface. */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

typedef struct block block;

enum {
    INLINE_ADD = 0
};

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*translated)(uint64_t, block *));
void qemu_plugin_register_vcpu_tb_exec_inline(block *b, int op, void *counter, uint64_t amount);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*exiting)(uint64_t, void *), void *user);
size_t qemu_plugin_tb_n_insns(const block *b);
uint64_t qemu_plugin_tb_vaddr(const block *b);
uint64_t qemu_plugin_start_code(void);
uint64_t qemu_plugin_end_code(void);

EXPORTED const int qemu_plugin_version = 1;
EXPORTED int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv);

static uint64_t count;
static bool counts_all;

static void count_block(uint64_t id, block *b)
{
    (void)id;
    const uint64_t address = qemu_plugin_tb_vaddr(b);
    if (counts_all || address < qemu_plugin_start_code() || address >= qemu_plugin_end_code())
        qemu_plugin_register_vcpu_tb_exec_inline(b, INLINE_ADD, &count, qemu_plugin_tb_n_insns(b));
}

static void report(uint64_t id, void *user)
{
    (void)id;
    (void)user;
    fprintf(stderr, "instructions=%" PRIu64 "\n", count);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
    (void)info;
    counts_all = argc > 0 && strcmp(argv[0], "all=on") == 0;
    qemu_plugin_register_vcpu_tb_trans_cb(id, count_block);
    qemu_plugin_register_atexit_cb(id, report, NULL);
    return 0;
}
