/* Chooses a disassembler. This is the one file that knows Capstone. */
#include <keel/disassemble.h>
#include <keel/inspect.h>
#include <keel/sim_engine.h>

#if HAVE_CAPSTONE

#include <capstone.h>
#include <stdio.h>

/* The names that ports give for Capstone's architectures and modes. */
static const struct {
    const char *arch_name;
    const char *mode_name;
    cs_arch arch;
    cs_mode mode;
} known[] = {
    {"x86", "64", CS_ARCH_X86, CS_MODE_64},
    {"x86", "32", CS_ARCH_X86, CS_MODE_32},
    {"arm", "arm", CS_ARCH_ARM, CS_MODE_ARM},
    {"arm64", "arm", CS_ARCH_ARM64, CS_MODE_ARM},
    {"mips", "mips32", CS_ARCH_MIPS, CS_MODE_MIPS32},
    {"mips", "mips64", CS_ARCH_MIPS, CS_MODE_MIPS64},
    {"sparc", "v9", CS_ARCH_SPARC, CS_MODE_V9},
};

static csh open_capstone(const keel_target_info *target)
{
    cs_mode order =
        target->machine->byte_order == KEEL_BIG_ENDIAN ? CS_MODE_BIG_ENDIAN : CS_MODE_LITTLE_ENDIAN;
    for (size_t i = 0; target->capstone_arch && i < KEEL_COUNT(known); i++) {
        csh handle = 0;
        if (strcmp(known[i].arch_name, target->capstone_arch) == 0 &&
            strcmp(known[i].mode_name, target->capstone_mode) == 0 &&
            cs_open(known[i].arch, known[i].mode | order, &handle) == CS_ERR_OK)
            return handle;
    }
    return 0;
}

#endif

bool keel_disassembler_open(keel_disassembler *d, const keel_target *target)
{
    const keel_engine *engine = keel_own_engine(target);
    *d = (keel_disassembler){.own = engine ? engine->disassemble : NULL};
#if HAVE_CAPSTONE
    const keel_target_info info = keel_target_describe(target);
    d->capstone = open_capstone(&info);
#endif
    return d->own || d->capstone;
}

void keel_disassembler_close(keel_disassembler *d)
{
#if HAVE_CAPSTONE
    if (d->capstone)
        cs_close(&d->capstone);
#endif
    *d = (keel_disassembler){0};
}

keel_instruction keel_disassemble(const keel_disassembler *d, const uint8_t *bytes, size_t size,
                                  keel_addr address)
{
    keel_instruction result = {0};
    if (d->own) {
        result.size = d->own(bytes, size, address, result.text, sizeof result.text);
        return result;
    }
#if HAVE_CAPSTONE
    cs_insn *decoded = NULL;
    if (d->capstone && cs_disasm(d->capstone, bytes, size, address, 1, &decoded) == 1) {
        result.size = decoded->size;
        snprintf(result.text, sizeof result.text, "%s%s%s", decoded->mnemonic,
                 decoded->op_str[0] ? " " : "", decoded->op_str);
        cs_free(decoded, 1);
    }
#endif
    return result;
}
