/* A tree's random choices. One stream per tree gives the bootstrap and then, depth by depth, a
 * tie-breaker and the markers, so nothing drawn depends on the labels. */
#include "forest_grove.h"

#define GOLDEN_RATIO 0x9E3779B97F4A7C15u

enum { COLUMNS_AHEAD = 16, WORDS_PER_LINE = 16 };

/* The output function of SplitMix64 (Steele, Lea and Flood, 2014). */
static uint64_t mix(uint64_t x)
{
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9u;
    x = (x ^ x >> 27) * 0x94D049BB133111EBu;
    return x ^ x >> 31;
}

static uint32_t next_random(uint64_t *state)
{
    return (uint32_t)(mix(*state += GOLDEN_RATIO) >> 32);
}

static size_t random_below(uint64_t *state, size_t limit)
{
    return (size_t)((uint64_t)next_random(state) * limit >> 32);
}

/* Write first, first + step, ... and return the run's end. Up to RUN words past it are spoilt. */
static inline uint32_t *write_run(uint32_t *out, uint32_t first, uint32_t step, uint32_t length)
{
    for (uint32_t i = 0; i < RUN; i++) out[i] = first + i * step;
    for (uint32_t i = RUN; i < length; i++) out[i] = first + i * step;
    return out + length;
}

void pgr_forest_draw_bootstrap(grove *g, size_t tree)
{
    const size_t n = g->plan->n_training;
    uint64_t state = mix(mix(g->plan->seed + GOLDEN_RATIO) + tree);
    for (size_t i = 0; i < n; i++) g->weights[g->plan->training[random_below(&state, n)]]++;
    g->random = state;

    uint32_t *slot = g->slot_sample;
    for (size_t i = 0; i < n; i++)
        slot = write_run(slot, g->layout[i], 0, g->weights[g->layout[i]]);
    for (size_t w = 0; w < g->words; w++) {
        uint32_t in_bag = 0;
        for (size_t bit = 0; bit < 32; bit++)
            in_bag |= (uint32_t)(g->weights[32 * w + bit] != 0) << bit;
        g->in_bag[w] = in_bag;
    }
    memset(g->weights, 0, 32 * g->words * sizeof *g->weights);
}

/* Draw mtry markers without replacement and list their columns. */
static size_t draw_columns(grove *g)
{
    const pgr_forest_plan *plan = g->plan;
    uint64_t state = g->random;
    uint32_t *drawn = g->drawn, *is_drawn = g->is_drawn, *column = g->candidate_column;
    g->tie_breaker = next_random(&state);
    for (size_t count = 0; count < plan->mtry;) {
        size_t position = random_below(&state, plan->n_markers);
        if (!has_bit(is_drawn, position)) {
            set_bit(is_drawn, position);
            drawn[count++] = (uint32_t)position;
        }
    }
    g->random = state;
    for (size_t i = 0; i < plan->mtry; i++) {
        is_drawn[drawn[i] / 32] = 0;
        const int32_t *first = g->columns->first + drawn[i];
        column = write_run(column, (uint32_t)first[0], 1, (uint32_t)(first[1] - first[0]));
    }
    return (size_t)(column - g->candidate_column);
}

/* Columns lie all over memory, so each is asked for well before it is copied. They go RUN at a
 * time, which makes wide stores. */
PGR_INLINE void gather_columns(grove *g, size_t words)
{
    const set_table table = g->candidate_samples;
    const uint32_t *bits = g->columns->bits, *column = g->candidate_column;
    const size_t last = table.count - 1;
    for (size_t c = 0; c < table.count; c += RUN) {
        const uint32_t *source[RUN];
        for (size_t i = 0; i < RUN; i++) {
            source[i] = bits + column[PGR_MIN(c + i, last)] * words;
            if (words <= FEW_WORDS) continue;
            const uint32_t *later = bits + column[PGR_MIN(c + i + COLUMNS_AHEAD, last)] * words;
            for (size_t w = 0; w < words; w += WORDS_PER_LINE) pgr_prefetch(later + w);
            pgr_prefetch(later + words - 1);
        }
        for (size_t w = 0; w < words; w++) {
            uint32_t run[RUN];
            for (size_t i = 0; i < RUN; i++) run[i] = source[i][w];
            memcpy(table.sets + w * table.stride + c, run, sizeof run);
        }
    }
}

void pgr_forest_draw_candidates(grove *g)
{
    const size_t count = draw_columns(g);
    g->candidate_samples.count = count;
    g->candidate_samples.stride = g->candidate_slots.stride = stride_for(count);
    WITH_KNOWN_SIZE(gather_columns, g);
}

/* Whether two candidates divide the live slots alike, whichever side each calls its own. */
static bool divide_alike(const grove *g, size_t a, size_t b)
{
    uint32_t differ = 0, agree = 0;
    for (size_t w = 0; w < g->words; w++) {
        const uint32_t *sets = g->candidate_slots.sets + w * g->candidate_slots.stride;
        differ |= sets[a] ^ sets[b];
        agree |= sets[a] ^ sets[b] ^ g->live[w];
    }
    return !differ || !agree;
}

/* A repeat that a hash collision hides merely stays. */
void pgr_forest_drop_repeats(grove *g)
{
    set_table *table = &g->candidate_slots;
    size_t kept = 0;
    for (size_t c = 0; c < table->count; c++) {
        uint64_t inside = 0, outside = 0;
        uint32_t any_inside = 0, any_outside = 0;
        for (size_t w = 0; w < g->words; w++) {
            uint32_t set = table->sets[w * table->stride + c];
            table->sets[w * table->stride + kept] = set;
            any_inside |= set;
            any_outside |= set ^ g->live[w];
            inside = (inside + set) * GOLDEN_RATIO;
            outside = (outside + (set ^ g->live[w])) * GOLDEN_RATIO;
        }
        /* The table is never cleared: a stale entry fails the comparison or is a true repeat. */
        uint32_t *seen = g->seen + (PGR_MIN(inside, outside) * GOLDEN_RATIO >> (64 - SEEN_BITS));
        if (!any_inside || !any_outside || (*seen < kept && divide_alike(g, *seen, kept))) continue;
        *seen = (uint32_t)kept;
        g->candidate_column[kept++] = g->candidate_column[c];
    }
    table->count = kept;
}
