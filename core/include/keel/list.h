/* Lists from which an item is removed with no search. Each item has the pointer `next`, and `link`,
 * which points to whatever points to the item. The caller provides any lock. */
#ifndef KEEL_LIST_H
#define KEEL_LIST_H

/* `first` is the list's pointer to its first item. */
#define KEEL_LIST_ADD(first, item)              \
    do {                                        \
        (item)->next = (first);                 \
        (item)->link = &(first);                \
        if ((item)->next)                       \
            (item)->next->link = &(item)->next; \
        (first) = (item);                       \
    } while (0)

#define KEEL_LIST_REMOVE(item)                 \
    do {                                       \
        *(item)->link = (item)->next;          \
        if ((item)->next)                      \
            (item)->next->link = (item)->link; \
    } while (0)

#endif
