/* A generator: a recursive function yields the moves of the Towers of Hanoi, one at a time. */
#include <keel/fiber.h>

#include <stdio.h>

static void move(int discs, char from, char to, char spare)
{
    if (discs == 0)
        return;
    move(discs - 1, from, spare, to);
    keel_fiber_yield((char[]){from, '>', to, '\0'}, NULL, NULL);
    move(discs - 1, spare, to, from);
}

static void *hanoi(void *discs, void *first)
{
    move(*(int *)discs, 'A', 'C', 'B');
    return first;
}

int main(void)
{
    int discs = 3, moves = 0;
    keel_fiber *generator = keel_fiber_new(NULL, hanoi, &discs, NULL);
    void *next = NULL;
    for (; keel_fiber_resume(generator, NULL, &next, NULL) == KEEL_OK && next; moves++)
        puts(next);
    keel_fiber_free(generator, NULL);
    return moves == 7 ? 0 : 1;
}
