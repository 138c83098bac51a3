/* keel_target_register, on copies of a port under other names. */
#include <keel/port.h>
#include <keel/targets.h>

#include <criterion/criterion.h>
#include <pthread.h>
#include <stdio.h>

enum {
    THREADS = 4,
    NAMES = 8,
};

typedef struct copy {
    keel_target target;
    keel_machine machine;
    char name[32];
} copy;

static keel_error error;

static keel_target *copy_port(const char *model, const char *name, unsigned number)
{
    static copy copies[2 * KEEL_MAX_REGISTERED_PORTS];
    static size_t count;
    copy *c = &copies[count++];
    c->target = *keel_target_named(model);
    c->machine = *c->target.machine;
    snprintf(c->name, sizeof c->name, "%s%.0u", name, number);
    c->machine.name = c->name;
    c->target.machine = &c->machine;
    return &c->target;
}

static size_t count_of(const keel_target *(*at)(size_t index))
{
    size_t count = 0;
    while (at(count))
        count++;
    return count;
}

static void assert_refused(const keel_target *target, keel_status status, const char *cause)
{
    cr_assert_eq(keel_target_register(target, KEEL_PORT_FINISHED, &error), status);
    cr_assert(strstr(error.message, cause), "%s", error.message);
}

Test(registering, ports_are_listed_by_state_and_found_by_name)
{
    const size_t finished = count_of(keel_target_at);
    const size_t unfinished = count_of(keel_target_unfinished_at);
    const keel_target *begun = copy_port("mips", "begun", 0);
    const keel_target *whole = copy_port("mips", "whole", 0);
    cr_assert_eq(keel_target_register(begun, KEEL_PORT_UNFINISHED, &error), KEEL_OK);
    cr_assert_eq(keel_target_register(whole, KEEL_PORT_FINISHED, &error), KEEL_OK);
    cr_assert(keel_target_at(finished) == whole && !keel_target_at(finished + 1));
    cr_assert(keel_target_unfinished_at(unfinished) == begun);
    cr_assert(!keel_target_unfinished_at(unfinished + 1));
    cr_assert(keel_target_named("begun") == begun && keel_target_named("whole") == whole);
    cr_assert(keel_target_host() != whole);
}

Test(registering, bad_ports_and_taken_names_are_refused)
{
    assert_refused(NULL, KEEL_INVALID, "NULL");
    assert_refused(copy_port("mips", "arm", 0), KEEL_INVALID, "has a port called arm");
    keel_target *twin = copy_port("mips", "twin", 0);
    cr_assert_eq(keel_target_register(twin, (keel_port_state)2, NULL), KEEL_INVALID);
    cr_assert_eq(keel_target_register(twin, KEEL_PORT_UNFINISHED, NULL), KEEL_OK);
    assert_refused(copy_port("arm", "twin", 0), KEEL_INVALID, "twin is registered already");

    keel_target *broken = copy_port("mips", "broken", 0);
    broken->call_target = broken->sp;
    assert_refused(broken, KEEL_INVALID, "call_target");
    cr_assert(!keel_target_named("broken"));
}

Test(registering, the_limit_is_as_stated)
{
    for (unsigned i = 0; i < KEEL_MAX_REGISTERED_PORTS; i++)
        cr_assert(!keel_target_register(copy_port("mips", "p", i), KEEL_PORT_FINISHED, NULL));
    assert_refused(copy_port("mips", "last", 0), KEEL_LIMIT, "registered already");
}

Test(registering, a_finished_port_of_this_machine_is_the_hosts)
{
    const keel_machine *host = keel_host_machine();
    if (keel_target_named(host->name))
        cr_skip_test("this machine has a port");
    static const char *const models[2][2] = {{"mipsel", "mips"}, {"mips64el", "sparc64"}};
    const keel_target *port =
        copy_port(models[host->word_size == 8][host->byte_order == KEEL_BIG_ENDIAN], host->name, 0);
    cr_assert(!keel_target_host());
    cr_assert_eq(keel_target_register(port, KEEL_PORT_FINISHED, &error), KEEL_OK);
    cr_assert(keel_target_host() == port);
}

/* Each is left as NULL if it lost its name to another thread. */
static void *register_all(void *list)
{
    const keel_target **ports = list;
    for (size_t i = 0; i < NAMES; i++)
        if (keel_target_register(ports[i], KEEL_PORT_FINISHED, NULL) != KEEL_OK)
            ports[i] = NULL;
    return NULL;
}

Test(registering, one_thread_wins_each_name)
{
    const keel_target *ports[THREADS][NAMES];
    pthread_t threads[THREADS];
    for (unsigned i = 0; i < THREADS * NAMES; i++)
        ports[i / NAMES][i % NAMES] = copy_port("mips", "p", i % NAMES);
    for (size_t i = 0; i < THREADS; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, register_all, ports[i]), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    size_t winners = 0;
    for (unsigned i = 0; i < THREADS * NAMES; i++) {
        const keel_target *port = ports[i / NAMES][i % NAMES];
        winners += port != NULL;
        cr_assert(!port || keel_target_named(port->machine->name) == port);
    }
    cr_assert_eq(winners, NAMES);
}
