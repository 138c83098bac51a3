// Runs the chain for a tool to watch: debug-subject throw|gdb|map|jitdump
#include "../chain.h"

#include <cstdio>
#include <stdexcept>
#include <string>

namespace
{

constexpr int32_t PROFILED_TURNS = 200000000;

void throw_it()
{
    throw std::runtime_error("from below");
}

keel_source_line locate(const keel_function_info *function, uint32_t position, void * /*user*/)
{
    return {std::string(function->name) == "large" ? "other file.src" : "chain.src", position};
}

uint32_t tool_for(const std::string &mode)
{
    return mode == "gdb"       ? KEEL_DEBUG_GDB
           : mode == "map"     ? KEEL_DEBUG_PERF_MAP
           : mode == "jitdump" ? KEEL_DEBUG_JITDUMP
                               : KEEL_DEBUG_UNWINDER;
}

} // namespace

// gdb stops in these three, whose bodies differ so that they stay apart.
extern "C" __attribute__((noinline)) void placed_all()
{
    __asm__ volatile("");
}

extern "C" __attribute__((noinline)) void reached()
{
    __asm__ volatile("nop");
}

extern "C" __attribute__((noinline)) void freed()
{
    __asm__ volatile("nop; nop");
}

int main(int argc, char **argv)
{
    const std::string mode = argc > 1 ? argv[1] : "";
    const bool throws = mode == "throw";
    keel_debug_options options = {};
    options.tools = tool_for(mode);
    options.source = "chain.src";
    options.locate = mode == "gdb" ? locate : nullptr;

    keel_error error;
    keel_heap *heap = keel_heap_new(keel_host_space(), nullptr, &error);
    chain placed = {};
    if (heap && keel_debug_start(heap, &options, &error) == KEEL_OK)
        placed = place_chain(heap, KEEL_TIER_FAST, throws ? throw_it : reached, nullptr, &error);
    if (!placed.compiled) {
        std::fprintf(stderr, "%s\n", error.message);
        return 1;
    }

    placed_all();
    bool is_caught = false;
    try {
        const int32_t values[CHAIN_VALUES] = {};
        const bool is_profiled = mode == "map" || mode == "jitdump";
        reinterpret_cast<outer_function *>(placed.outer)(values, is_profiled ? PROFILED_TURNS : 0);
    } catch (const std::runtime_error &thrown) {
        is_caught = std::string(thrown.what()) == "from below";
    }
    keel_heap_free(heap);
    freed();
    return is_caught != throws;
}
