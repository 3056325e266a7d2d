/* The forest's vector work, compiled once per instruction set. */

#include "forest_lanes.h"
#include "forest_search.h"

/* Where the live slots of one word come from. A sample's slots are adjacent and move as one. */
PGR_HELPER size_t PGR_ON(list_moves)(const grove *g, size_t w, const set_table *samples,
                                     bit_move moves[32])
{
    size_t count = 0;
    uint32_t previous = UINT32_MAX, to = 0;
    for (uint32_t rest = g->live[w]; rest; rest &= rest - 1) {
        const uint32_t sample = g->slot_sample[32 * w + (size_t)pgr_lowest_bit(rest)];
        const uint32_t is_new = sample != previous;
        to = (to & (is_new - 1)) | (rest & (0 - rest));
        count += is_new;
        moves[count - 1] =
            (bit_move){samples->sets + sample / 32 * samples->stride, 1u << sample % 32, to};
        previous = sample;
    }
    return count;
}

/* Turn sets of samples into sets of slots. Only live slots are filled in. */
PGR_KERNEL void PGR_ON(spread)(const grove *g, const set_table *samples, set_table *slots)
{
    slots->count = samples->count;
    for (size_t w = 0; w < g->words; w++) {
        bit_move moves[32];
        const size_t n_moves = PGR_ON(list_moves)(g, w, samples, moves);
        for (size_t set = 0; set < samples->count; set += 4 * LANES) {
            BITS a = bits_all(0), b = a, c = a, d = a;
            for (size_t i = 0; i < n_moves; i++) {
                const uint32_t *source = moves[i].source + set;
                BITS from = bits_all(moves[i].from), to = bits_all(moves[i].to);
                a = bits_or_where(a, to, bits_load(source), from);
                b = bits_or_where(b, to, bits_load(source + LANES), from);
                c = bits_or_where(c, to, bits_load(source + 2 * LANES), from);
                d = bits_or_where(d, to, bits_load(source + 3 * LANES), from);
            }
            uint32_t *out = slots->sets + w * slots->stride + set;
            bits_store(out, a);
            bits_store(out + LANES, b);
            bits_store(out + 2 * LANES, c);
            bits_store(out + 3 * LANES, d);
        }
    }
}

/* Count the finished trees' votes. */
PGR_KERNEL void PGR_ON(tally)(const grove *g, int32_t *votes)
{
    const size_t count = g->voted.count;
    for (size_t w = 0; w < g->words; w++) {
        const uint32_t *voted = g->voted.sets + w * g->voted.stride;
        for (uint32_t rest = g->wanted_anywhere[w] & ~g->in_bag[w]; rest; rest &= rest - 1) {
            int bit = pgr_lowest_bit(rest);
            int32_t *of_sample = votes + (32 * w + (size_t)bit) * count;
            for (size_t set = 0; set < count; set++)
                of_sample[set] += (int32_t)(voted[set] >> bit & 1);
        }
    }
}

PGR_KERNEL void PGR_ON(count_pair)(const uint32_t *a, const uint32_t *b, size_t n_trees,
                                            int32_t *together, int32_t *both)
{
    int32_t same = 0, present = 0;
    for (size_t t = 0; t < n_trees; t++) {
        same += (a[t] != 0) & (a[t] == b[t]);
        present += (a[t] != 0) & (b[t] != 0);
    }
    *together += same;
    *both += present;
}
