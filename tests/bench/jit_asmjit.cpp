/* Streams through asmjit, used as its manual advises for speed: one holder and one emitter, reset
 * softly for each function, with no logger and no validation. Its allocator is the default one,
 * which writes to executable memory directly. */
#include "jit.h"
#include "bench.h"

#include <asmjit/x86.h>

namespace
{

namespace x86 = asmjit::x86;

void check(asmjit::Error error)
{
    if (error != asmjit::kErrorOk)
        bench_fail("asmjit: %s", asmjit::DebugUtils::errorAsString(error));
}

/* Readies d for a two-address instruction. */
template <class Emitter> const x86::Gp &in_place(Emitter &e, const x86::Gp *r, const step &s)
{
    if (s.d != s.a)
        e.mov(r[s.d], r[s.a]);
    return r[s.d];
}

x86::Gp loop_counter(x86::Compiler &e)
{
    return e.newUInt32();
}

x86::Gp loop_counter(x86::Assembler & /*e*/)
{
    return x86::eax;
}

template <class Emitter>
void emit_steps(Emitter &e, const stream &s, const x86::Gp *r, const x86::Gp &memory)
{
    asmjit::Label label;
    x86::Gp trips;
    for (const step *at = s.steps, *end = at + s.step_count; at < end; at++) {
        switch (at->kind) {
        case STEP_MOVE:
            e.mov(r[at->d], r[at->b]);
            break;
        case STEP_ADD:
            if (at->d == at->a)
                e.add(r[at->d], r[at->b]);
            else
                e.lea(r[at->d], x86::ptr(r[at->a], r[at->b]));
            break;
        case STEP_SUB:
            e.sub(in_place(e, r, *at), r[at->b]);
            break;
        case STEP_MUL:
            e.imul(in_place(e, r, *at), r[at->b]);
            break;
        case STEP_AND:
            e.and_(in_place(e, r, *at), r[at->b]);
            break;
        case STEP_OR:
            e.or_(in_place(e, r, *at), r[at->b]);
            break;
        case STEP_XOR:
            e.xor_(in_place(e, r, *at), r[at->b]);
            break;
        case STEP_ADD_IMM:
            if (at->d == at->a)
                e.add(r[at->d], at->imm);
            else
                e.lea(r[at->d], x86::ptr(r[at->a], at->imm));
            break;
        case STEP_SHL_IMM:
            e.shl(in_place(e, r, *at), at->imm);
            break;
        case STEP_SHR_IMM:
            e.shr(in_place(e, r, *at), at->imm);
            break;
        case STEP_LOAD:
            e.mov(r[at->d], x86::qword_ptr(memory, at->imm));
            break;
        case STEP_STORE:
            e.mov(x86::qword_ptr(memory, at->imm), r[at->b]);
            break;
        case STEP_BRANCH:
            label = e.newLabel();
            e.cmp(r[at->a], r[at->b]);
            e.jl(label);
            break;
        case STEP_LABEL:
            e.bind(label);
            break;
        case STEP_LOOP:
            trips = loop_counter(e);
            e.mov(trips, at->imm);
            label = e.newLabel();
            e.bind(label);
            break;
        case STEP_END_LOOP:
            e.dec(trips);
            e.jnz(label);
            break;
        }
    }
}

void emit_function(x86::Assembler &e, const stream &s)
{
    static constexpr x86::Gp arguments[ASSEMBLED_REGISTERS] = {x86::rdi, x86::rsi, x86::rdx,
                                                               x86::rcx, x86::r8};
    emit_steps(e, s, arguments, x86::r9);
    e.mov(x86::rax, arguments[0]);
    e.ret();
}

void emit_function(x86::Compiler &e, const stream &s)
{
    asmjit::FuncNode *function = e.addFunc(asmjit::FuncSignatureT<uint64_t, uint64_t *>());
    const x86::Gp memory = e.newUIntPtr();
    function->setArg(0, memory);
    x86::Gp r[STREAM_MAX_REGISTERS];
    for (uint32_t i = 0; i < s.register_count; i++) {
        r[i] = e.newUInt64();
        e.mov(r[i], x86::qword_ptr(memory, static_cast<int32_t>(8 * i)));
    }
    emit_steps(e, s, r, memory);
    for (uint32_t i = 1; i < s.register_count; i++)
        e.add(r[0], r[i]);
    e.ret(r[0]);
    e.endFunc();
    check(e.finalize());
}

template <class Emitter> class peer : public jit
{
  public:
    explicit peer(const char *title) : jit{title, compile_stream, release_function, destroy}
    {
    }

  private:
    static keel_c_function *compile_stream(jit *face, const stream *s)
    {
        peer &self = *static_cast<peer *>(face);
        self.holder.reset(asmjit::ResetPolicy::kSoft);
        check(self.holder.init(self.runtime.environment()));
        check(self.holder.attach(&self.emitter));
        emit_function(self.emitter, *s);
        check(self.runtime.add(&self.function, &self.holder));
        return self.function;
    }

    static void release_function(jit *face)
    {
        peer &self = *static_cast<peer *>(face);
        check(self.runtime.release(self.function));
    }

    static void destroy(jit *face)
    {
        delete static_cast<peer *>(face);
    }

    asmjit::JitRuntime runtime;
    asmjit::CodeHolder holder;
    Emitter emitter;
    keel_c_function *function = nullptr;
};

} // namespace

jit *open_asmjit_assembler()
{
    return new peer<x86::Assembler>("asmjit Assembler");
}

jit *open_asmjit_compiler()
{
    return new peer<x86::Compiler>("asmjit Compiler");
}
