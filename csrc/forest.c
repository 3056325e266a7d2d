/* Growing forests: memory, and the order of work. forest_grove.h explains the design. */
#include <stdlib.h>

#include "forest_grove.h"

#define PGR_BODY "forest_body.h"
#include "simd/each_path.h"

/* Below this many open nodes, weeding the candidates costs more than it saves. */
#define NODES_TO_WEED 24

/* Hands out parts of one zeroed block; with no block, it only adds up their sizes. */
typedef struct {
    uint32_t *block;
    size_t used;
} arena;

static void *take(arena *a, size_t words)
{
    void *part = a->block ? a->block + a->used : NULL;
    a->used += PGR_CEIL_DIV(words, MAX_LANES) * MAX_LANES;
    return part;
}

static set_table take_table(arena *a, size_t words, size_t count)
{
    return (set_table){take(a, words * stride_for(count)), count, stride_for(count)};
}

static void take_memory(grove *g, arena *a)
{
    const pgr_forest_plan *plan = g->plan;
    const size_t words = g->words, class_sets = plan->n_rows * plan->n_classes;
    const size_t candidates = plan->mtry * g->columns->widest;
    g->class_samples = take_table(a, words, class_sets);
    g->class_slots = take_table(a, words, class_sets);
    g->voted = take_table(a, words, class_sets);
    g->candidate_samples = take_table(a, words, candidates);
    g->candidate_slots = take_table(a, words, candidates);
    g->candidate_column = take(a, candidates + RUN);
    g->slot_sample = take(a, plan->n_training + RUN);
    g->in_bag = take(a, words);
    g->wanted_anywhere = take(a, words);
    g->live = take(a, words);
    g->layout = take(a, plan->n_training);
    g->weights = take(a, 32 * words);
    g->drawn = take(a, plan->mtry);
    g->is_drawn = take(a, plan->n_markers / 32 + 1);
    g->seen = take(a, (size_t)1 << SEEN_BITS);
    g->unsorted = take(a, words * sizeof(term) / sizeof(uint32_t));
    g->terms = take(a, (plan->n_training + 1) * sizeof(term) / sizeof(uint32_t));
    g->class_ends = take(a, plan->n_classes + 1);
    g->class_sizes = take(a, plan->n_classes);
    g->tied_classes = take(a, plan->n_classes);
}

static void read_labels(grove *g)
{
    const pgr_forest_plan *plan = g->plan;
    for (size_t row = 0; row < plan->n_rows; row++) {
        const int32_t *labels = plan->labels + row * g->columns->n_samples;
        uint32_t *sets = g->class_samples.sets + row * plan->n_classes;
        for (size_t i = 0; i < plan->n_training; i++) {
            size_t s = (size_t)plan->training[i];
            sets[s / 32 * g->class_samples.stride + (size_t)labels[s]] |= (uint32_t)1 << s % 32;
        }
        for (size_t w = 0; w < g->words; w++)
            g->wanted_anywhere[w] |= plan->wanted[row * g->words + w];
    }
}

/* Slots follow the first row's classes, so that a class touches few words. */
static void lay_out_by_class(grove *g)
{
    const pgr_forest_plan *plan = g->plan;
    uint32_t *start = g->class_ends;
    for (size_t i = 0; i < plan->n_training; i++) start[plan->labels[plan->training[i]] + 1]++;
    for (size_t k = 0; k < plan->n_classes; k++) start[k + 1] += start[k];
    for (size_t i = 0; i < plan->n_training; i++)
        g->layout[start[plan->labels[plan->training[i]]]++] = (uint32_t)plan->training[i];
}

/* Make room for `size` words and the two that a writer spoils, dropping what the list held. */
static bool reserve(node_list *list, size_t size)
{
    if (size + 2 > list->capacity) {
        free(list->start);
        list->capacity = 2 * size + 256;
        list->start = malloc(list->capacity * sizeof *list->start);
    }
    return list->start != NULL;
}

static bool wants_any_out_of_bag(const grove *g)
{
    uint32_t any = 0;
    for (size_t w = 0; w < g->words; w++) any |= g->wanted_anywhere[w] & ~g->in_bag[w];
    return any != 0;
}

static void make_all_slots_live(grove *g)
{
    const size_t n = g->plan->n_training;
    for (size_t w = 0; w < g->words; w++)
        g->live[w] = w < n / 32 ? UINT32_MAX : w == n / 32 ? ((uint32_t)1 << n % 32) - 1 : 0;
}

/* Lanes past the last candidate are searched too; empty sets never win. */
static void clear_spare_lanes(const set_table *table, size_t words)
{
    const size_t bytes = ABREAST * MAX_LANES * sizeof(uint32_t);
    for (size_t w = 0; w < words; w++)
        memset(table->sets + w * table->stride + table->count, 0, bytes);
}

static void choose_splits(grove *g, pgr_simd simd)
{
    pgr_forest_draw_candidates(g);
    PGR_DISPATCH(simd, spread)(g, &g->candidate_samples, &g->candidate_slots);
    if (g->open.count >= NODES_TO_WEED && g->words <= FEW_WORDS) pgr_forest_drop_repeats(g);
    clear_spare_lanes(&g->candidate_slots, g->words);
    PGR_DISPATCH(simd, search)(g);
}

static int grow(grove *g, pgr_simd simd, int32_t *votes)
{
    const size_t root_size = NODE_SLOTS + 2 * size_of_terms(g->words, g->words);
    if (!reserve(&g->fresh, g->plan->n_rows * root_size)) return PGR_ERR_MEMORY;
    memset(g->voted.sets, 0, g->words * g->voted.stride * sizeof *g->voted.sets);
    make_all_slots_live(g);
    PGR_DISPATCH(simd, spread)(g, &g->class_samples, &g->class_slots);
    pgr_forest_plant(g);
    for (;;) {
        if (!reserve(&g->open, g->fresh.size)) return PGR_ERR_MEMORY;
        pgr_forest_settle(g);
        if (!g->open.count) break;
        choose_splits(g, simd);
        if (!reserve(&g->fresh, 2 * g->open.size)) return PGR_ERR_MEMORY;
        pgr_forest_split(g);
    }
    PGR_DISPATCH(simd, tally)(g, votes);
    return PGR_OK;
}

int pgr_forest_vote(pgr_simd simd, const pgr_forest_columns *columns, const pgr_forest_plan *plan,
                    int32_t *votes, uint32_t *leaves)
{
    const bool one_row_only = leaves || plan->n_training > PGR_FOREST_SHARED_TRAINING;
    if (plan->mtry > plan->n_markers || (one_row_only && plan->n_rows > 1)) return PGR_ERR_ARGUMENT;
    if (!plan->n_training || !plan->n_rows) return PGR_OK;
    grove g = {.columns = columns, .plan = plan, .words = PGR_CEIL_DIV(columns->n_samples, 32)};
    arena memory = {NULL, 0};
    take_memory(&g, &memory);
    memory = (arena){pgr_allocate(memory.used, sizeof *memory.block), 0};
    if (!memory.block) return PGR_ERR_MEMORY;
    take_memory(&g, &memory);
    read_labels(&g);
    lay_out_by_class(&g);

    int status = PGR_OK;
    for (size_t tree = 0; tree < plan->n_trees && status == PGR_OK; tree++) {
        pgr_forest_draw_bootstrap(&g, plan->first_tree + tree);
        g.leaves = leaves ? leaves + tree : NULL;
        g.n_leaves = 0;
        if (wants_any_out_of_bag(&g)) status = grow(&g, simd, votes);
    }
    free(g.open.start);
    free(g.fresh.start);
    pgr_free(memory.block);
    return status;
}

void pgr_forest_count_pairs(pgr_simd simd, const uint32_t *leaves, size_t n_samples, size_t n_trees,
                            size_t start, size_t stop, int32_t *together, int32_t *both)
{
    for (size_t j = 0; j < stop; j++) {
        for (size_t i = PGR_MAX(j, start); i < stop; i++) {
            const size_t pair = i * n_samples + j;
            PGR_DISPATCH(simd, count_pair)(leaves + i * n_trees, leaves + j * n_trees, n_trees,
                                           together + pair, both + pair);
        }
    }
}
