/* Copying the nodes that the roots reach into the segments, breadth first.
 *
 * As in Cheney's collector, the copies that are not scanned yet are the queue, so the walk needs no
 * stack, and the order owes nothing to addresses. Unlike it, the walk leaves the heap alone. */
#include "graph.h"
#include "nodes.h"

#include <inttypes.h>

enum {
    MOST_NUMBER_BYTES = 10,
    /* Scanning a wide graph waits for memory, unless the nodes that lie ahead are on their way. */
    LOOKAHEAD_BYTES = 128,
};

/* A position in a lane, and the node before it. */
typedef struct trail_reader {
    size_t at;       /* in the trail */
    uint64_t next;   /* the offset of the next node */
    uint64_t offset; /* of this one */
    uint64_t word;   /* its address in the heap, in words */
    uint32_t kind;
    uint64_t count;
} trail_reader;

/* The nodes of one segment. The trail has a few bytes for each: how far it lay from the one before,
 * its kind, and its count if it has a tail. */
typedef struct lane {
    writer_area area;
    image_buffer *words;
    image_buffer *pointers;
    image_buffer *index;
    image_buffer trail;
    size_t regions_end;
    uint64_t first; /* the offset of the first node */
    uint64_t last_word;
    trail_reader scan;
    uint64_t run; /* how many nodes like `scan` the index has yet to record */
} lane;

typedef struct walk {
    keel_image_writer *writer;
    writer_graph *graph;
    uint64_t limit;
    uint64_t mutable_bit;
    lane lanes[2]; /* by area */
} walk;

/* In LEB128. The buffer has room. */
KEEL_INLINE uint8_t *put_number(uint8_t *to, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *to++ = (uint8_t)(number | 0x80);
    *to = (uint8_t)number;
    return to + 1;
}

KEEL_INLINE bool put_numbers(keel_image_writer *writer, image_buffer *buffer,
                             const uint64_t *numbers, size_t count)
{
    if (!writer_reserve(writer, buffer, count * MOST_NUMBER_BYTES))
        return false;
    uint8_t *to = buffer->bytes + buffer->size;
#pragma GCC unroll 3
    for (size_t i = 0; i < count; i++)
        to = put_number(to, numbers[i]);
    buffer->size = (size_t)(to - buffer->bytes);
    return true;
}

KEEL_INLINE uint64_t take_number(const uint8_t **from)
{
    uint64_t byte = *(*from)++;
    uint64_t number = byte & 0x7f;
    for (uint32_t shift = 7; byte >= 0x80; shift += 7) {
        byte = *(*from)++;
        number |= (byte & 0x7f) << shift;
    }
    return number;
}

KEEL_INLINE bool extend_trail(const walk *w, lane *l, uint64_t word, const keel_node *node,
                              const model_shape *shape)
{
    uint64_t distance = word - l->last_word;
    l->last_word = word;
    /* The sign goes in the low bit, so that a short step back is a small number too. */
    uint64_t numbers[] = {distance << 1 ^ (0 - (distance >> 63)), node->kind, node->count};
    return shape->tail.size ? put_numbers(w->writer, &l->trail, numbers, 3)
                            : put_numbers(w->writer, &l->trail, numbers, 2);
}

KEEL_INLINE void read_trail(const image_model *model, const lane *l, trail_reader *reader)
{
    const uint8_t *from = l->trail.bytes + reader->at;
    uint64_t distance = take_number(&from);
    reader->word += distance >> 1 ^ (0 - (distance & 1));
    reader->kind = (uint32_t)take_number(&from);
    const model_shape *shape = &model->shapes[reader->kind];
    reader->count = shape->tail.size ? take_number(&from) : 0;
    reader->at = (size_t)(from - l->trail.bytes);
    reader->offset = reader->next;
    reader->next += model_node_stride(model, model_node_size(shape, reader->count));
}

/* Another machine's header is worked out from the layout, so this one must agree with it. */
static bool check_length(const walk *w, const keel_node *node, const model_shape *shape)
{
    const image_model *model = &w->graph->model;
    uint64_t header =
        writer_load(w->writer, (const uint8_t *)node->bytes + shape->header_end - model->word_size);
    uint64_t said = (header & keel_model_length_mask(model, shape)) >> shape->kind.length.shift;
    uint64_t length = keel_model_length(model, shape, node->count);
    return said == length ||
           keel_writer_fail(w->writer, KEEL_INVALID,
                            "%.100s at %#" PRIx64 ": its header has the length %" PRIu64
                            ", and its layout and count make %" PRIu64,
                            shape->kind.name, node->address, said, length);
}

KEEL_INLINE bool copy_node(walk *w, const keel_node *node, uint64_t *place)
{
    const image_model *model = &w->graph->model;
    const model_shape *shape = &model->shapes[node->kind];
    bool is_mutable = shape->kind.storage == KEEL_NODE_MUTABLE;
    lane *l = &w->lanes[is_mutable ? AREA_MUTABLE : AREA_IMMUTABLE];
    uint64_t size = model_node_size(shape, node->count);
    uint64_t stride = model_node_stride(model, size);
    if (l->words->size + stride > w->limit)
        return keel_graph_too_large(w->writer);
    if ((shape->kind.length.unit != KEEL_LENGTH_NONE && !check_length(w, node, shape)) ||
        !writer_reserve(w->writer, l->words, (size_t)stride) ||
        !extend_trail(w, l, node->address >> w->graph->word_shift, node, shape))
        return false;

    uint8_t *copy = l->words->bytes + l->words->size;
    if (size == 2 * sizeof(void *)) /* the commonest, which then needs no call */
        memcpy(copy, node->bytes, 2 * sizeof(void *));
    else
        memcpy(copy, node->bytes, (size_t)size);
    if (stride != size)
        memset(copy + size, 0, (size_t)(stride - size));
    if (shape->padded)
        keel_graph_scrub(shape, node->count, copy);
    *place = l->words->size | (is_mutable ? w->mutable_bit : 0);
    l->words->size += (size_t)stride;
    return true;
}

/* Copies a node if it is new, and gives its place. Otherwise, or if `share`, it is shared. */
KEEL_INLINE bool meet(walk *w, keel_node *node, bool share, bool *is_new, uint64_t *place)
{
    writer_graph *graph = w->graph;
    if (graph->vm.merge && !keel_graph_merge(w->writer, node))
        return false;
    uint64_t word = node->address >> graph->word_shift;
    mark_group *group = marks_meet(w->writer, &graph->marks, word, is_new);
    if (!group)
        return false;
    if (share || !*is_new)
        marks_share(&graph->marks, group, word);
    return !*is_new || copy_node(w, node, place);
}

KEEL_INLINE bool scan_pointer(walk *w, lane *l, uint64_t slot, keel_addr pointer, pointer_form form)
{
    keel_image_writer *writer = w->writer;
    writer_target target;
    if (!writer_follow(writer, pointer, form, &target))
        return keel_writer_fail(writer, KEEL_INVALID,
                                "the pointer %#" PRIx64 " leads outside the image", pointer);
    bool is_new = false;
    uint64_t place = 0;
    if (!target.extent && !meet(w, &target.node, false, &is_new, &place))
        return false;
    uint64_t word = slot >> w->graph->word_shift;
    if (!is_new)
        return writer_defer(writer, l->area, word, form);
    writer_store(writer, l->words->bytes + slot, place + target.offset);
    return writer_mark(writer, l->pointers, word);
}

static bool scan_host(const walk *w, const lane *l, uint64_t slot, keel_addr address)
{
    image_host_slot row = {.segment = writer_segment_of(l->area), .offset = slot};
    return keel_graph_import(w->writer, address, &row.import) &&
           keel_writer_add_host_slot(w->writer, row);
}

KEEL_INLINE bool scan_field(walk *w, lane *l, uint64_t slot, model_type type)
{
    keel_image_writer *writer = w->writer;
    if (slot + LOOKAHEAD_BYTES < l->words->size)
        __builtin_prefetch(
            (const void *)(uintptr_t)writer_load(writer, l->words->bytes + slot + LOOKAHEAD_BYTES));
    uint64_t word = writer_load(writer, l->words->bytes + slot);
    pointer_form form;
    if (graph_is_pointer(&w->graph->model, type, word, &form)) {
        __builtin_prefetch((const void *)(uintptr_t)word);
        return form == FORM_VALUE ? scan_pointer(w, l, slot, word, FORM_VALUE)
                                  : scan_pointer(w, l, slot, word, form);
    }
    if (type == FIELD_HOST)
        return word == 0 || scan_host(w, l, slot, word);
    /* The program may store a pointer here later, so a collector has to know of the slot. */
    if (l->area != AREA_MUTABLE)
        return true;
    uint64_t index = slot >> w->graph->word_shift;
    return type == FIELD_VALUE
               ? writer_mark(writer, &writer->sections[IMAGE_MUTABLE_IMMEDIATES], index)
               : writer_defer(writer, l->area, index, form);
}

static bool record_run(const walk *w, lane *l, uint32_t kind, uint64_t count)
{
    uint64_t numbers[4];
    size_t used = 0;
    if (l->index->size == 0)
        numbers[used++] = l->first;
    numbers[used++] = 2 * (uint64_t)kind + (l->run > 1);
    if (w->graph->model.shapes[kind].tail.size)
        numbers[used++] = count;
    if (l->run > 1)
        numbers[used++] = l->run;
    l->run = 0;
    return put_numbers(w->writer, l->index, numbers, used);
}

static bool scan_lane(walk *w, lane *l)
{
    const image_model *model = &w->graph->model;
    trail_reader node = l->scan;
    while (node.at < l->trail.size) {
        uint32_t kind = node.kind;
        uint64_t count = node.count;
        read_trail(model, l, &node);
        if ((node.kind != kind || node.count != count) && l->run > 0 &&
            !record_run(w, l, kind, count))
            return false;
        l->run++;

        const model_shape *shape = &model->shapes[node.kind];
        for (uint64_t i = 0, end = graph_field_count(shape, node.count); i < end; i++) {
            uint64_t offset;
            model_type type = graph_field(shape, i, &offset);
            if (type <= FIELD_HOST && !scan_field(w, l, node.offset + offset, type))
                return WRITER_LOCATE(w->writer, "%.100s at %#" PRIx64 ", offset %" PRIu64,
                                     shape->kind.name, node.word << w->graph->word_shift, offset);
        }
    }
    l->scan = node;
    return true;
}

/* For a pointer from outside the nodes. One that leads nowhere is reported when it is resolved. */
static bool reach(walk *w, keel_addr pointer, pointer_form form)
{
    writer_target target;
    bool is_new;
    uint64_t place;
    if (writer_follow(w->writer, pointer, form, &target) && !target.extent)
        meet(w, &target.node, true, &is_new, &place);
    return w->writer->error.status == KEEL_OK;
}

static bool reach_from_slot(void *self, writer_area area, uint64_t slot, pointer_form form)
{
    walk *w = self;
    keel_image_writer *writer = w->writer;
    keel_addr pointer = writer_load(writer, writer_words(writer, area)->bytes + slot);
    /* The file does not mark a region's end slots, so compacting would follow the next node. */
    writer_target target;
    if (form == FORM_END && area != AREA_CHANGES && writer_follow(writer, pointer, form, &target) &&
        !target.extent) {
        keel_writer_fail(writer, KEEL_INVALID, "the end slot leads to a node");
        return keel_writer_locate_slot(writer, area, slot);
    }
    return reach(w, pointer, form);
}

static bool copy_all(walk *w)
{
    keel_image_writer *writer = w->writer;
    for (uint32_t i = 0; i < writer->roots.count; i++) {
        const writer_root *root = &writer->roots.items[i];
        if (!root->immediate && !reach(w, root->source, FORM_EITHER))
            return WRITER_LOCATE(writer, "root \"%.200s\"", writer_text(writer, root->name));
    }
    if (!keel_writer_each_pending(writer, reach_from_slot, w))
        return false;
    lane *first = &w->lanes[AREA_IMMUTABLE];
    do {
        for (writer_area area = AREA_IMMUTABLE; area <= AREA_MUTABLE; area++) {
            if (!scan_lane(w, &w->lanes[area]))
                return false;
        }
    } while (first->scan.at < first->trail.size);
    return true;
}

/* A byte between the regions and the nodes keeps the end of one from being the start of another. */
static bool open_lane(walk *w, writer_area area)
{
    keel_image_writer *writer = w->writer;
    lane *l = &w->lanes[area];
    *l = (lane){.area = area,
                .words = writer_words(writer, area),
                .pointers = writer_pointers(writer, area),
                .index = &writer->sections[image_nodes_of(writer_segment_of(area))]};
    l->regions_end = l->words->size;
    if (!keel_writer_append(writer, l->words, NULL, l->words->size > 0) ||
        !keel_writer_align(writer, l->words, model_node_stride(&w->graph->model, 0), 0))
        return false;
    l->first = l->scan.next = l->words->size;
    return true;
}

static bool close_lane(const walk *w, lane *l)
{
    if (l->run > 0)
        return record_run(w, l, l->scan.kind, l->scan.count);
    l->words->size = l->regions_end;
    return true;
}

/* The lanes advance together, since the shared nodes are often only the roots, which come first. */
static void place_shared(const walk *w)
{
    writer_graph *graph = w->graph;
    trail_reader nodes[] = {{.next = w->lanes[0].first}, {.next = w->lanes[1].first}};
    for (size_t left = graph->marks.shared_count; left > 0;) {
        for (writer_area area = AREA_IMMUTABLE; area <= AREA_MUTABLE; area++) {
            trail_reader *node = &nodes[area];
            if (node->at == w->lanes[area].trail.size)
                continue;
            read_trail(&graph->model, &w->lanes[area], node);
            uint32_t *place = keel_marks_place(&graph->marks, node->word);
            if (place) {
                *place = (uint32_t)(node->offset >> graph->word_shift |
                                    (area == AREA_MUTABLE ? PLACE_WORDS : 0));
                left--;
            }
        }
    }
}

bool keel_writer_walk(keel_image_writer *writer)
{
    if (!writer->graph)
        return true;
    walk w = {.writer = writer,
              .graph = writer->graph,
              .limit = graph_segment_limit(writer->machine),
              .mutable_bit = graph_mutable_bit(writer->machine)};
    bool ok = open_lane(&w, AREA_IMMUTABLE) && open_lane(&w, AREA_MUTABLE) && copy_all(&w) &&
              close_lane(&w, &w.lanes[AREA_IMMUTABLE]) && close_lane(&w, &w.lanes[AREA_MUTABLE]) &&
              keel_marks_rank(writer, &w.graph->marks);
    if (ok)
        place_shared(&w);
    for (size_t i = 0; i < KEEL_COUNT(w.lanes); i++)
        keel_image_buffer_free(writer->allocator, &w.lanes[i].trail);
    return ok;
}

bool keel_graph_place(keel_image_writer *writer, keel_node *node, image_segment_id *segment,
                      uint64_t *offset)
{
    writer_graph *graph = writer->graph;
    if (graph->vm.merge && !keel_graph_merge(writer, node))
        return false;
    const uint32_t *place = keel_marks_place(&graph->marks, node->address >> graph->word_shift);
    if (!place)
        return keel_graph_misdescribed(writer, node->address, CHANGED_IN_WALK);
    *segment = *place & PLACE_WORDS ? SEGMENT_MUTABLE : SEGMENT_IMMUTABLE;
    *offset = (*place & (PLACE_WORDS - 1)) << graph->word_shift;
    return true;
}
