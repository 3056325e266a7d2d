/* Making nodes: the roots, and the children of nodes whose candidates are chosen. */
#include "forest_grove.h"

/* The members of a node that two columns put on different sides; zero if there is none. */
typedef struct {
    uint32_t in_bag, out_of_bag;
} between;

PGR_INLINE between find_between(const grove *g, const uint32_t *samples, size_t a, size_t b,
                                size_t words)
{
    const uint32_t *bits = g->columns->bits;
    between found = {0, 0};
    for (size_t i = 0; i < term_count(samples, words); i++) {
        const term t = term_at(samples, i, words);
        const uint32_t differing = t.bits & (bits[a * words + t.word] ^ bits[b * words + t.word]);
        found.in_bag |= differing & g->in_bag[t.word];
        found.out_of_bag |= differing & ~g->in_bag[t.word];
    }
    return found;
}

/* A split lies midway between the values that the node's bootstrap has on either side, and a value
 * on the midpoint goes with the lower. `column` is the lowest that divides the bootstrap so. */
static size_t midway_column(const grove *g, const uint32_t *samples, size_t column)
{
    const pgr_forest_cut *cuts = g->columns->cuts;
    size_t last = column;
    while (cuts[last].further && !find_between(g, samples, last, last + 1, g->words).in_bag) last++;
    const int32_t twice_midpoint = cuts[column].low + cuts[last].high;
    while (2 * cuts[column].high <= twice_midpoint) column++;
    return column;
}

/* The midpoint matters only if the bootstrap lacks the next value and a sample may lie between. */
PGR_INLINE size_t deciding_column(const grove *g, const uint32_t *samples, size_t column,
                                  size_t words)
{
    const size_t further = (size_t)g->columns->cuts[column].further;
    const between step = find_between(g, samples, column, column + (further != 0), words);
    const bool may_matter = (step.in_bag == 0) & ((step.out_of_bag != 0) | (further > 1));
    return may_matter ? midway_column(g, samples, column) : column;
}

/* Write the members of `set` that are in `column`, or not in it if `flip` is all ones. */
PGR_INLINE uint32_t *write_side(uint32_t *out, const uint32_t *set, const uint32_t *column,
                                size_t stride, uint32_t flip, size_t words)
{
    const size_t n_terms = term_count(set, words);
    size_t count = 0;
    for (size_t i = 0; i < n_terms; i++) {
        term t = term_at(set, i, words);
        t.bits &= column[t.word * stride] ^ flip;
        count = add_term(out, count, t, words);
    }
    return end_set(out, count, words);
}

PGR_INLINE void split_sized(grove *g, size_t words)
{
    const uint32_t *node = g->open.start;
    const size_t stride = g->candidate_slots.stride;
    uint32_t *out = g->fresh.start;
    size_t count = 0;
    for (size_t i = 0; i < g->open.count; i++, node += node_size(node, words)) {
        if (node[NODE_SPLIT] == NO_SPLIT) {
            pgr_forest_close_impure(g, node);
            continue;
        }
        const uint32_t *slots = node + NODE_SLOTS, *samples = samples_of(node, words);
        size_t column = deciding_column(g, samples, g->candidate_column[node[NODE_SPLIT]], words);
        const uint32_t *high_slots = g->candidate_slots.sets + node[NODE_SPLIT];
        const uint32_t *high_samples = g->columns->bits + column * words;
        for (uint32_t side = 0; side < 2; side++, count++) {
            out[NODE_ROW] = node[NODE_ROW];
            out = write_side(out + NODE_SLOTS, slots, high_slots, stride, 0 - side, words);
            out = write_side(out, samples, high_samples, 1, 0 - side, words);
        }
    }
    g->fresh.count = count;
    g->fresh.size = (size_t)(out - g->fresh.start);
}

void pgr_forest_split(grove *g) { WITH_KNOWN_SIZE(split_sized, g); }

PGR_INLINE uint32_t *write_union(uint32_t *out, const uint32_t *a, const uint32_t *b, size_t words)
{
    size_t count = 0;
    for (size_t w = 0; w < words; w++) count = add_term(out, count, (term){a[w] | b[w], w}, words);
    return end_set(out, count, words);
}

void pgr_forest_plant(grove *g)
{
    const size_t words = g->words;
    uint32_t *out = g->fresh.start;
    for (size_t row = 0; row < g->plan->n_rows; row++) {
        out[NODE_ROW] = (uint32_t)row;
        out = write_union(out + NODE_SLOTS, g->live, g->live, words);
        out = write_union(out, g->in_bag, g->plan->wanted + row * words, words);
    }
    g->fresh.count = g->plan->n_rows;
    g->fresh.size = (size_t)(out - g->fresh.start);
}
