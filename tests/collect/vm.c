/* The collector, the mutators and the fibers of vm.h. */
#include "vm.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    SPACES = 3, /* so a stale ref finds poison for two collections */
    SPACE_CELLS = 512,
};

struct vm vm;
_Thread_local keel_error error;
static cell spaces[SPACES][SPACE_CELLS];
static size_t used;

void fail_at(const char *file, int line, const char *what)
{
    fprintf(stderr, "%s:%d: %s\n", file, line, what);
    abort();
}

static cell *space(size_t ahead)
{
    return spaces[(vm.collections + ahead) % SPACES];
}

/* Also fails on a word that is visited twice, since that no longer leads to the old space. */
static cell *cell_of(keel_addr ref)
{
    const keel_addr offset = ref - TAG - (uintptr_t)space(0);
    MUST(offset % sizeof(cell) == 0 && offset / sizeof(cell) < used);
    return &space(0)[offset / sizeof(cell)];
}

uintptr_t value_of(keel_addr ref)
{
    return cell_of(ref)->value;
}

static uintptr_t put_cell(cell *at, uintptr_t value)
{
    *at = (cell){.value = value};
    return (uintptr_t)at + TAG;
}

static keel_addr forward(keel_addr ref, void *user)
{
    (void)user;
    cell *old = cell_of(ref);
    MUST(vm.survivors + 1 < SPACE_CELLS);
    if (!old->forward)
        old->forward = put_cell(&space(1)[vm.survivors++], old->value);
    return old->forward;
}

static uintptr_t move_everything(uintptr_t held)
{
    vm.survivors = 0;
    for (keel_thread *thread = keel_world_threads(vm.world); thread; thread = thread->next)
        MUST_SUCCEED(keel_visit_stack(&((mutator *)thread)->own, forward, NULL, &error));
    for (size_t i = 0; i < vm.anchor_count; i++)
        MUST_SUCCEED(keel_visit_stack(vm.anchors[i], forward, NULL, &error));
    MUST_SUCCEED(keel_visit_heap(vm.heap, forward, NULL, &error));
    held = held ? (uintptr_t)forward(held, NULL) : 0;
    memset(space(0), 0xdb, used * sizeof(cell));
    vm.collections++;
    used = vm.survivors;
    return held;
}

uintptr_t collect_holding(mutator *self, uintptr_t ref)
{
    keel_world_stop(vm.world, &self->thread);
    ref = move_everything(ref);
    keel_world_resume(vm.world);
    return ref;
}

void collect(mutator *self)
{
    collect_holding(self, 0);
}

uintptr_t new_cell(mutator *self, uintptr_t value)
{
    keel_world_stop(vm.world, &self->thread);
    move_everything(0);
    const uintptr_t ref = put_cell(&space(0)[used++], value);
    keel_world_resume(vm.world);
    return ref;
}

void start_mutator(mutator *m)
{
    m->anchor = &m->own;
    MUST_SUCCEED(keel_thread_start(&m->thread, vm.world, RESERVE, &error));
}

void open_vm(way how)
{
    if (how != KEEL_TIER_INTERP)
        require_port();
    vm = (struct vm){.how = how, .main.at_bottom = collect};
    used = 0;
    vm.heap = keel_heap_new(keel_host_space(), NULL, &error);
    vm.world = keel_world_new(NULL, &error);
    const keel_compiler_options options = {.target = keel_target_host(),
                                           .features = keel_host_features(),
                                           .tier = (keel_tier)how,
                                           .pin_count = 1,
                                           .checks_allocation = true};
    if (how == ASSEMBLED)
        vm.assembler = keel_asm_new(options.target, options.features, NULL, &error);
    else
        vm.compiler = keel_compiler_new(&options, &error);
    cr_assert(vm.heap && vm.world && (vm.assembler || vm.compiler), "%s", error.message);
    if (vm.assembler)
        keel_asm_use_pins(vm.assembler, 1);
    start_mutator(&vm.main);
    vm.runtime = make_runtime();
}

void close_vm(void)
{
    keel_thread_end(&vm.main.thread);
    keel_world_free(vm.world);
    keel_heap_free(vm.heap);
    if (vm.assembler)
        keel_asm_free(vm.assembler);
    else
        keel_compiler_free(vm.compiler);
}

keel_status try_invoke(mutator *self, keel_addr function, uint64_t arg, keel_invocation *call)
{
    uint64_t pin = (uintptr_t)self;
    *call = (keel_invocation){.function = function,
                              .args = &arg,
                              .results = call->results,
                              .pins = &pin,
                              .anchor = self->anchor};
    const keel_status status = keel_invoke(vm.heap, call, &error);
    call->args = call->pins = NULL;
    return status;
}

uint64_t invoke(mutator *self, keel_addr function, uint64_t arg)
{
    uint64_t result = 0;
    MUST_SUCCEED(try_invoke(self, function, arg, &(keel_invocation){.results = &result}));
    return result;
}

/* ---- Fibers ---- */

static void follow_stack(mutator *self)
{
    keel_fiber *fiber = keel_fiber_current();
    self->anchor = fiber ? keel_fiber_anchor(fiber) : &self->own;
    keel_fiber_set_limit(&self->thread);
}

static void *run_task(void *arg, void *first)
{
    task *t = arg;
    follow_stack(&vm.main);
    t->result = invoke(&vm.main, t->function, t->arg);
    return first;
}

void start_task(task *t, keel_addr function, uint64_t arg)
{
    *t = (task){keel_fiber_new(NULL, run_task, t, &error), function, arg, 0};
    MUST(t->fiber && vm.anchor_count < MAX_ANCHORS);
    vm.anchors[vm.anchor_count++] = keel_fiber_anchor(t->fiber);
    resume_task(t);
}

void resume_task(task *t)
{
    MUST_SUCCEED(keel_fiber_resume(t->fiber, NULL, NULL, &error));
    follow_stack(&vm.main);
    if (keel_fiber_status(t->fiber) != KEEL_FIBER_FINISHED)
        return;
    size_t i = 0;
    while (vm.anchors[i] != keel_fiber_anchor(t->fiber))
        i++;
    vm.anchors[i] = vm.anchors[--vm.anchor_count];
    keel_fiber_free(t->fiber, NULL);
    t->fiber = NULL;
}

void yield_task(mutator *self)
{
    MUST_SUCCEED(keel_fiber_yield(NULL, NULL, &error));
    follow_stack(self);
}
