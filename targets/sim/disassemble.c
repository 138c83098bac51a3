/* Chooses a disassembler. This is the one file that knows Capstone. */
#include <keel/disassemble.h>
#include <keel/inspect.h>
#include <keel/library.h>
#include <keel/spelling.h>

/* NULL if the port has no disassemble.c. The build writes this function. */
keel_decoder *keel_decoder_of(const keel_target *target);

#if HAVE_CAPSTONE

#include <capstone.h>

static struct {
    __typeof__(cs_open) *open;
    __typeof__(cs_close) *close;
    __typeof__(cs_disasm_iter) *disasm_iter;
} capstone;

#define QUOTED(number) #number
#define FILE_OF(major) "libcapstone.so." QUOTED(major)
static keel_library library = {
    .title = "Capstone",
    .file = FILE_OF(CS_API_MAJOR),
    .names = (const char *const[]){"cs_open", "cs_close", "cs_disasm_iter", NULL},
    .functions = &capstone,
};

/* Capstone's architectures and modes, by the names that a port may give. */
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
    {"ppc", "32", CS_ARCH_PPC, CS_MODE_32},
    {"ppc", "64", CS_ARCH_PPC, CS_MODE_64},
    {"sysz", "", CS_ARCH_SYSZ, CS_MODE_BIG_ENDIAN},
    {"m68k", "m68k_040", CS_ARCH_M68K, CS_MODE_M68K_040},
#if CS_API_MAJOR >= 5
    {"riscv", "riscv32", CS_ARCH_RISCV, CS_MODE_RISCV32 | CS_MODE_RISCVC},
    {"riscv", "riscv64", CS_ARCH_RISCV, CS_MODE_RISCV64 | CS_MODE_RISCVC},
#endif
};

static csh open_capstone(const keel_target_info *target)
{
    cs_mode order =
        target->machine->byte_order == KEEL_BIG_ENDIAN ? CS_MODE_BIG_ENDIAN : CS_MODE_LITTLE_ENDIAN;
    for (size_t i = 0; target->capstone_arch && i < KEEL_COUNT(known); i++) {
        csh handle = 0;
        if (strcmp(known[i].arch_name, target->capstone_arch) == 0 &&
            strcmp(known[i].mode_name, target->capstone_mode) == 0 &&
            keel_library_load(&library, NULL) == KEEL_OK &&
            capstone.open(known[i].arch, known[i].mode | order, &handle) == CS_ERR_OK)
            return handle;
    }
    return 0;
}

#endif

bool keel_disassembler_open(keel_disassembler *d, const keel_target *target)
{
    *d = (keel_disassembler){.own = keel_decoder_of(target)};
#if HAVE_CAPSTONE
    const keel_target_info info = keel_target_describe(target);
    d->capstone = d->own ? 0 : open_capstone(&info);
#endif
    return d->own || d->capstone;
}

void keel_disassembler_close(keel_disassembler *d)
{
#if HAVE_CAPSTONE
    if (d->capstone)
        capstone.close(&d->capstone);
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
    cs_insn decoded = {0};
    if (d->capstone && capstone.disasm_iter(d->capstone, &bytes, &size, &address, &decoded)) {
        result.size = decoded.size;
        _Static_assert(sizeof decoded.mnemonic + sizeof decoded.op_str <= sizeof result.text,
                       "room");
        char *end = stpcpy(result.text, decoded.mnemonic);
        if (decoded.op_str[0])
            stpcpy(stpcpy(end, " "), decoded.op_str);
    }
#endif
    return result;
}
