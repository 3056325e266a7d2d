/* Each query appends whatever is within its bound to a list. A full list is pruned, which tightens
 * the bound, and grows only if ties leave it more than half full. */
#include "neighbors.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    double distance;
    int32_t index;
} neighbor;

typedef struct {
    neighbor *items;
    int64_t length, capacity;
} neighbor_list;

struct pgr_nearest {
    pgr_simd simd;
    int64_t n_queries, k, spare_bytes;
    double tolerance;
    double *bounds;
    neighbor_list *lists;
};

/* Quickselect. The three-way split keeps it linear however many distances tie. */
static double kth_smallest(neighbor *items, int64_t length, int64_t k)
{
    uint64_t state = (uint64_t)length;
    for (;;) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        const double pivot = items[(state >> 33) % (uint64_t)length].distance;
        int64_t below = 0, above = length;
        for (int64_t at = 0; at < above;) {
            const neighbor item = items[at];
            const int64_t to = item.distance < pivot ? below++ : item.distance > pivot ? --above : at;
            items[at] = items[to];
            items[to] = item;
            at += item.distance <= pivot;
        }
        if (k <= below) {
            length = below;
        } else if (k <= above) {
            return pivot;
        } else {
            items += above;
            length -= above;
            k -= above;
        }
    }
}

static void prune(pgr_nearest *nearest, int64_t query)
{
    neighbor_list *list = &nearest->lists[query];
    if (list->length < nearest->k) return;
    double bound = kth_smallest(list->items, list->length, nearest->k);
    if (nearest->tolerance > 0) bound += fabs(bound) * nearest->tolerance;
    int64_t kept = 0;
    for (int64_t at = 0; at < list->length; at++)
        if (list->items[at].distance <= bound) list->items[kept++] = list->items[at];
    list->length = kept;
    nearest->bounds[query] = bound;
}

static int keep(pgr_nearest *nearest, int64_t query, int64_t candidate, double distance)
{
    neighbor_list *list = &nearest->lists[query];
    if (!(distance <= nearest->bounds[query])) return PGR_OK;
    if (list->length == list->capacity) {
        prune(nearest, query);
        if (2 * list->length >= list->capacity) {
            const int64_t capacity = 2 * list->length + 8;
            const int64_t added = (capacity - list->capacity) * (int64_t)sizeof(neighbor);
            if (added > nearest->spare_bytes) return PGR_ERR_LIMIT;
            neighbor *items = realloc(list->items, (size_t)capacity * sizeof *items);
            if (!items) return PGR_ERR_MEMORY;
            nearest->spare_bytes -= added;
            list->items = items;
            list->capacity = capacity;
        }
    }
    list->items[list->length++] = (neighbor){distance, (int32_t)candidate};
    return PGR_OK;
}

#define PGR_BODY "neighbors_body.h"
#include "simd/each_path.h"

pgr_nearest *pgr_nearest_new(pgr_simd simd, int64_t n_queries, int64_t k, double tolerance,
                             int64_t max_bytes)
{
    pgr_nearest *nearest = pgr_allocate(1, sizeof *nearest);
    if (!nearest) return NULL;
    *nearest = (pgr_nearest){simd, n_queries, PGR_MAX(k, 1), max_bytes, tolerance,
                             pgr_allocate((size_t)n_queries, sizeof(double)),
                             pgr_allocate((size_t)n_queries, sizeof(neighbor_list))};
    if (!nearest->bounds || !nearest->lists) {
        pgr_nearest_free(nearest);
        return NULL;
    }
    for (int64_t query = 0; query < n_queries; query++) nearest->bounds[query] = INFINITY;
    return nearest;
}

void pgr_nearest_free(pgr_nearest *nearest)
{
    if (!nearest) return;
    for (int64_t query = 0; nearest->lists && query < nearest->n_queries; query++)
        free(nearest->lists[query].items);
    pgr_free(nearest->lists);
    pgr_free(nearest->bounds);
    pgr_free(nearest);
}

int pgr_nearest_offer(pgr_nearest *nearest, const pgr_tile *tile, const uint8_t *allowed, int flags)
{
    const int64_t n_candidates = flags & PGR_OFFER_MIRROR ? nearest->n_queries : INT32_MAX;
    if (tile->first_row < 0 || tile->first_row + tile->n_rows > nearest->n_queries ||
        tile->first_column < 0 || tile->first_column + tile->n_columns > n_candidates)
        return PGR_ERR_ARGUMENT;
    return PGR_DISPATCH(nearest->simd, offer_tile)(nearest, tile, allowed, flags);
}

static int nearer_first(const void *first, const void *second)
{
    const neighbor *a = first, *b = second;
    return a->distance != b->distance ? (a->distance < b->distance ? -1 : 1) : a->index - b->index;
}

void pgr_nearest_offsets(pgr_nearest *nearest, int64_t *offsets)
{
    offsets[0] = 0;
    for (int64_t query = 0; query < nearest->n_queries; query++) {
        neighbor_list *list = &nearest->lists[query];
        prune(nearest, query);
        if (list->length) qsort(list->items, (size_t)list->length, sizeof(neighbor), nearer_first);
        offsets[query + 1] = offsets[query] + list->length;
    }
}

void pgr_nearest_read(const pgr_nearest *nearest, int32_t *indices, double *distances)
{
    for (int64_t query = 0; query < nearest->n_queries; query++) {
        const neighbor_list *list = &nearest->lists[query];
        for (int64_t at = 0; at < list->length; at++) {
            *indices++ = list->items[at].index;
            *distances++ = list->items[at].distance;
        }
    }
}

/* `tally` is all zero before and after. */
static int32_t elect(const int32_t *voters, int64_t n_voters, const int32_t *labels,
                     pgr_vote_rule rule, int64_t *tally)
{
    int32_t leader = -1;
    int64_t most = 0, total = 0;
    for (int64_t v = 0; v < n_voters; v++) {
        const int32_t label = labels[voters[v]];
        if (label < 0) continue;
        const int64_t votes = ++tally[label];
        leader = votes > most ? label : votes == most ? -1 : leader;
        most = PGR_MAX(most, votes);
        total++;
    }
    for (int64_t v = 0; v < n_voters; v++)
        if (labels[voters[v]] >= 0) tally[labels[voters[v]]] = 0;
    const int64_t needed = rule == PGR_VOTE_MAJORITY      ? total / 2 + 1
                           : rule == PGR_VOTE_ALL_BUT_ONE ? total - 1
                                                          : 0;
    return most >= needed ? leader : -1;
}

int pgr_vote(const int64_t *offsets, const int32_t *voters, int64_t n_queries,
             const int32_t *labels, int64_t n_sets, int64_t n_labels, int32_t n_classes,
             pgr_vote_rule rule, int32_t *winners)
{
    for (int64_t v = offsets[0]; v < offsets[n_queries]; v++)
        if (voters[v] < 0 || voters[v] >= n_labels) return PGR_ERR_ARGUMENT;
    for (int64_t at = 0; at < n_sets * n_labels; at++)
        if (labels[at] >= n_classes) return PGR_ERR_ARGUMENT;
    int64_t *tally = pgr_allocate((size_t)PGR_MAX(n_classes, 1), sizeof *tally);
    if (!tally) return PGR_ERR_MEMORY;
    for (int64_t set = 0; set < n_sets; set++, labels += n_labels)
        for (int64_t q = 0; q < n_queries; q++)
            *winners++ = elect(voters + offsets[q], offsets[q + 1] - offsets[q], labels, rule, tally);
    pgr_free(tally);
    return PGR_OK;
}
