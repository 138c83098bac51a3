/* The one file that knows Capstone. */
#include "disassembler.h"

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

disassembler disassembler_open(const keel_target_info *target)
{
    cs_mode order =
        target->machine->byte_order == KEEL_BIG_ENDIAN ? CS_MODE_BIG_ENDIAN : CS_MODE_LITTLE_ENDIAN;
    for (size_t i = 0; target->capstone_arch && i < KEEL_COUNT(known); i++) {
        csh handle = 0;
        if (strcmp(known[i].arch_name, target->capstone_arch) == 0 &&
            strcmp(known[i].mode_name, target->capstone_mode) == 0 &&
            cs_open(known[i].arch, known[i].mode | order, &handle) == CS_ERR_OK)
            return (disassembler){handle};
    }
    return (disassembler){0};
}

void disassembler_close(disassembler *d)
{
    if (d->handle)
        cs_close(&d->handle);
}

instruction disassemble(const disassembler *d, const uint8_t *bytes, size_t size, uint32_t offset)
{
    instruction result = {0};
    cs_insn *decoded = NULL;
    if (d->handle && cs_disasm(d->handle, bytes, size, offset, 1, &decoded) == 1) {
        result.size = decoded->size;
        snprintf(result.text, sizeof result.text, "%s%s%s", decoded->mnemonic,
                 decoded->op_str[0] ? " " : "", decoded->op_str);
        cs_free(decoded, 1);
    }
    return result;
}

#else

disassembler disassembler_open(const keel_target_info *target)
{
    (void)target;
    return (disassembler){0};
}

void disassembler_close(disassembler *d)
{
    (void)d;
}

instruction disassemble(const disassembler *d, const uint8_t *bytes, size_t size, uint32_t offset)
{
    (void)d;
    (void)bytes;
    (void)size;
    (void)offset;
    return (instruction){0};
}

#endif
