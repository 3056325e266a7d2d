/* The search for each open node's best split, with a candidate in each vector lane. */

#define leaders PGR_ON(leaders)
#define FOR_ABREAST PGR_UNROLL for (size_t v = 0; v < ABREAST; v++)

/* The best candidate so far in each lane. */
typedef struct {
    REAL score;
    BITS number, next_number;
} leaders;

PGR_HELPER leaders PGR_ON(no_leaders)(void)
{
    static const uint32_t lanes[MAX_LANES] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (leaders){real_all(0.0f), bits_all(NO_SPLIT), bits_load(lanes)};
}

/* Score the next vector of candidates. The least Gini impurity is the greatest sum, over both
 * sides, of squared class counts / size. That is one division of integers, which floats hold
 * exactly in nodes of up to 400 slots, so equal gains tie. An empty side gives a score of 0. */
PGR_HELPER void PGR_ON(challenge)(leaders *best, REAL size, REAL size_in, REAL squares_in,
                                  REAL squares_out)
{
    REAL size_out = real_sub(size, size_in);
    REAL score = real_div(real_add(real_mul(squares_in, size_out), real_mul(squares_out, size_in)),
                          real_max(real_mul(size_in, size_out), real_all(1.0f)));
    best->number = bits_where_greater(score, best->score, best->next_number, best->number);
    best->score = real_max(best->score, score);
    best->next_number = bits_add(best->next_number, bits_all(LANES));
}

/* How many slots of masks[words] each of a vector of sets holds, plus `count`. */
PGR_HELPER BITS PGR_ON(count_in)(BITS count, const uint32_t *sets, size_t stride,
                                 const uint32_t *masks, size_t mask_stride, size_t words)
{
    BITS parts = bits_all(0);
    for (size_t w = 0; w < words; w++) {
        BITS hits = bits_and(bits_load(sets + w * stride), bits_all(masks[w * mask_stride]));
        parts = bits_add(parts, bits_count_parts(hits));
    }
    return bits_add(count, bits_sum_parts(parts));
}

PGR_HELPER void PGR_ON(sort_small)(const grove *g, const uint32_t *node, size_t words,
                                   small_node *sorted)
{
    const size_t n_classes = g->plan->n_classes, stride = g->class_slots.stride;
    const uint32_t *of_class = g->class_slots.sets + node[NODE_ROW] * n_classes;
    uint32_t present = 0;
    for (size_t k = 0; k < n_classes; k += LANES) {
        BITS parts = bits_all(0);
        for (size_t w = 0; w < words; w++) {
            BITS slots = bits_load(of_class + w * stride + k);
            slots = bits_and(slots, bits_all(node[NODE_SLOTS + w]));
            bits_store(sorted->slots[w] + k, slots);
            parts = bits_add(parts, bits_count_parts(slots));
        }
        BITS size = bits_sum_parts(parts);
        bits_store(sorted->high_size + k, bits_to_high(size));
        present |= bits_positive(size) << k;
    }
    sorted->present = present & (UINT32_MAX >> (FEW_CLASSES - n_classes));
}

/* With x of a class's t slots inside, (x + (t << 16))^2 is x^2 + (2xt << 16) in 32 bits: one
 * product gives the squares inside and, through (t - x)^2 = t^2 - 2xt + x^2, those outside. */
PGR_HELPER uint32_t PGR_ON(best_small)(const grove *g, const small_node *sorted, size_t words)
{
    const size_t stride = g->candidate_slots.stride;
    uint32_t size = 0, squares = 0;
    for (uint32_t rest = sorted->present; rest; rest &= rest - 1) {
        uint32_t class_size = sorted->high_size[pgr_lowest_bit(rest)] >> 16;
        size += class_size;
        squares += class_size * class_size;
    }
    leaders best = PGR_ON(no_leaders)();
    for (size_t candidate = 0; candidate < g->candidate_slots.count; candidate += ABREAST * LANES) {
        const uint32_t *sets = g->candidate_slots.sets + candidate;
        BITS counts[ABREAST], sums[ABREAST];
        FOR_ABREAST counts[v] = sums[v] = bits_all(0);
        uint32_t rest = sorted->present;
        do {
            const size_t k = (size_t)pgr_lowest_bit(rest);
            FOR_ABREAST {
                BITS x = PGR_ON(count_in)(bits_all(sorted->high_size[k]), sets + v * LANES, stride,
                                          sorted->slots[0] + k, FEW_CLASSES, words);
                counts[v] = bits_add(counts[v], x);
                sums[v] = bits_add(sums[v], bits_mul(x, x));
            }
        } while (rest &= rest - 1);
        FOR_ABREAST {
            REAL size_in = real_of(bits_and(counts[v], bits_all(0xFFFF)));
            REAL squares_in = real_of(bits_and(sums[v], bits_all(0xFFFF)));
            REAL products = real_of(bits_from_high(sums[v]));
            REAL squares_out = real_add(real_sub(real_all((float)squares), products), squares_in);
            PGR_ON(challenge)(&best, real_all((float)size), size_in, squares_in, squares_out);
        }
    }
    return PGR_ON(least_at_peak)(best.score, best.number);
}

/* Sorting some nodes ahead lets the processor see early how long each search's loops are. */
PGR_HELPER void PGR_ON(search_small)(grove *g, size_t words)
{
    small_node sorted[SORTED_AHEAD];
    uint32_t *node = g->open.start;
    const size_t size = node_size(node, words);
    for (size_t first = 0; first < g->open.count; first += SORTED_AHEAD) {
        const size_t count = PGR_MIN(g->open.count - first, SORTED_AHEAD);
        for (size_t i = 0; i < count; i++)
            PGR_ON(sort_small)(g, node + i * size, words, sorted + i);
        for (size_t i = 0; i < count; i++, node += size)
            node[NODE_SPLIT] = PGR_ON(best_small)(g, sorted + i, words);
    }
}

/* Sort any node's slots into a list of terms per class, and count the classes. */
PGR_KERNEL size_t PGR_ON(sort_large)(grove *g, const uint32_t *node)
{
    term *rest = g->unsorted, *sorted = g->terms;
    size_t n_rest = 0, classes = 0;
    for (size_t i = 0; i < term_count(node + NODE_SLOTS, g->words); i++) {
        rest[n_rest] = term_at(node + NODE_SLOTS, i, g->words);
        n_rest += rest[n_rest].bits != 0;
    }
    while (n_rest) {
        const size_t slot = 32 * rest->word + (size_t)pgr_lowest_bit(rest->bits);
        const uint32_t *of_class = g->class_slots.sets + class_set(g, node[NODE_ROW], slot);
        const size_t n_before = n_rest, stride = g->class_slots.stride;
        int size = 0;
        n_rest = 0;
        for (size_t i = 0; i < n_before; i++) {
            const term t = rest[i];
            const uint32_t bits = t.bits & of_class[t.word * stride];
            size += pgr_popcount(bits);
            *sorted = (term){bits, t.word};
            sorted += bits != 0;
            rest[n_rest] = (term){t.bits ^ bits, t.word};
            n_rest += t.bits != bits;
        }
        g->class_ends[classes] = (uint32_t)(sorted - g->terms);
        g->class_sizes[classes++] = (float)size;
    }
    return classes;
}

PGR_KERNEL uint32_t PGR_ON(best_large)(grove *g, const uint32_t *node)
{
    const size_t classes = PGR_ON(sort_large)(g, node), stride = g->candidate_slots.stride;
    float size = 0;
    for (size_t k = 0; k < classes; k++) size += g->class_sizes[k];
    leaders best = PGR_ON(no_leaders)();
    for (size_t candidate = 0; candidate < g->candidate_slots.count; candidate += ABREAST * LANES) {
        const uint32_t *sets = g->candidate_slots.sets + candidate;
        const term *t = g->terms;
        REAL size_in[ABREAST], squares_in[ABREAST], squares_out[ABREAST];
        FOR_ABREAST size_in[v] = squares_in[v] = squares_out[v] = real_all(0.0f);
        for (size_t k = 0; k < classes; k++) {
            BITS count[ABREAST];
            FOR_ABREAST count[v] = bits_all(0);
            do {
                const uint32_t *word = sets + t->word * stride;
                FOR_ABREAST count[v] = PGR_ON(count_in)(count[v], word + v * LANES, 0, &t->bits, 0, 1);
            } while (++t < g->terms + g->class_ends[k]);
            FOR_ABREAST {
                REAL in = real_of(count[v]), out = real_sub(real_all(g->class_sizes[k]), in);
                size_in[v] = real_add(size_in[v], in);
                squares_in[v] = real_add(squares_in[v], real_mul(in, in));
                squares_out[v] = real_add(squares_out[v], real_mul(out, out));
            }
        }
        FOR_ABREAST PGR_ON(challenge)(&best, real_all(size), size_in[v], squares_in[v], squares_out[v]);
    }
    return PGR_ON(least_at_peak)(best.score, best.number);
}

PGR_HELPER void PGR_ON(search_sized)(grove *g, size_t words)
{
    if (words <= FEW_WORDS && g->plan->n_classes <= FEW_CLASSES) {
        PGR_ON(search_small)(g, words);
        return;
    }
    uint32_t *node = g->open.start;
    for (size_t i = 0; i < g->open.count; i++, node += node_size(node, words))
        node[NODE_SPLIT] = PGR_ON(best_large)(g, node);
}

/* Give every open node the first of its best candidates, or NO_SPLIT if none divides it. */
PGR_KERNEL void PGR_ON(search)(grove *g) { WITH_KNOWN_SIZE(PGR_ON(search_sized), g); }
