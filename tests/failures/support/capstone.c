/* Wrappers for Capstone, whose own allocations are out of the linker's reach. */
#include "wrap.h"

#include <capstone.h>
#include <errno.h>

WRAP(cs_err, cs_open, cs_arch arch, cs_mode mode, csh *handle)
{
    return FAILS(cs_open, ENOMEM) ? CS_ERR_MEM : __real_cs_open(arch, mode, handle);
}

WRAP(cs_insn *, cs_malloc, csh handle)
{
    return FAILS(cs_malloc, ENOMEM) ? NULL : __real_cs_malloc(handle);
}
