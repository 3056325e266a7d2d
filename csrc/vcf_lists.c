/* Growing buffers, and the numbering of distinct lists. */
#include <stdlib.h>
#include <string.h>

#include "vcf_parser.h"

void *pgr_buffer_reserve(pgr_buffer *buffer, size_t bytes)
{
    if (!buffer->data || bytes > buffer->capacity - buffer->size) {
        size_t capacity = 2 * buffer->size + bytes + 256;
        void *grown = realloc(buffer->data, capacity);
        if (!grown) return NULL;
        buffer->data = grown;
        buffer->capacity = capacity;
    }
    return (char *)buffer->data + buffer->size;
}

int pgr_buffer_append(pgr_buffer *buffer, const void *data, size_t bytes)
{
    void *end = pgr_buffer_reserve(buffer, bytes);
    if (!end) return PGR_ERR_MEMORY;
    memcpy(end, data, bytes);
    buffer->size += bytes;
    return PGR_OK;
}

/* The slot that holds the list's index + 1, or else the empty one where that belongs. */
static uint32_t *find_slot(const pgr_lists *lists, const uint32_t *list, uint32_t length)
{
    const uint32_t *values = lists->values.data, *starts = lists->starts.data;
    uint64_t hash = length;
    for (uint32_t k = 0; k < length; k++) hash = (hash + list[k]) * 0x9e3779b97f4a7c15u;
    for (hash >>= 32;; hash++) {
        uint32_t *slot = &lists->slots[hash & (lists->n_slots - 1)];
        if (!*slot) return slot;
        uint32_t start = starts[*slot - 1];
        if (starts[*slot] - start == length && !memcmp(values + start, list, length * sizeof *list))
            return slot;
    }
}

static int grow_slots(pgr_lists *lists)
{
    const uint32_t zero = 0;
    if (!lists->starts.size && pgr_buffer_append(&lists->starts, &zero, sizeof zero))
        return PGR_ERR_MEMORY;
    free(lists->slots);
    lists->n_slots = lists->n_slots ? 2 * lists->n_slots : 64;
    lists->slots = calloc(lists->n_slots, sizeof *lists->slots);
    if (!lists->slots) return PGR_ERR_MEMORY;
    const uint32_t *values = lists->values.data, *starts = lists->starts.data;
    for (uint32_t k = 0; k < lists->count; k++)
        *find_slot(lists, values + starts[k], starts[k + 1] - starts[k]) = k + 1;
    return PGR_OK;
}

int pgr_lists_index(pgr_lists *lists, const uint32_t *list, uint32_t length, uint32_t *index)
{
    if (2 * lists->count >= lists->n_slots && grow_slots(lists)) return PGR_ERR_MEMORY;
    uint32_t *slot = find_slot(lists, list, length);
    if (!*slot) {
        if (lists->values.size > INT32_MAX) return PGR_ERR_LIMIT;
        uint32_t end = (uint32_t)(lists->values.size / sizeof *list) + length;
        if (pgr_buffer_append(&lists->values, list, length * sizeof *list) ||
            pgr_buffer_append(&lists->starts, &end, sizeof end))
            return PGR_ERR_MEMORY;
        *slot = ++lists->count;
    }
    *index = *slot - 1;
    return PGR_OK;
}

void pgr_lists_release(pgr_lists *lists)
{
    free(lists->values.data);
    free(lists->starts.data);
    free(lists->slots);
}
