/* How a tree's nodes are stored.
 *
 * A node is a run of words: its row, its chosen candidate, the set of its slots, and the set of its
 * samples. Up to FEW_WORDS words, a set is just those words. Beyond that it lists only the words
 * that are not zero, as a count and then (bits, index) pairs, so a node costs what it holds. Code
 * for both is written once, over a set's "terms", and compiled with `words` known. */
#ifndef PGR_FOREST_NODE_H
#define PGR_FOREST_NODE_H

#include "core.h"
#include "simd/platform.h"

enum { FEW_WORDS = 4 };
enum { NODE_ROW, NODE_SPLIT, NODE_SLOTS };

#define NO_SPLIT UINT32_MAX

/* Call `function(g, words)`, with `words` a constant where it is small. */
#define WITH_KNOWN_SIZE(function, g)                                                               \
    ((g)->words == 1   ? function(g, 1)                                                            \
     : (g)->words == 2 ? function(g, 2)                                                            \
     : (g)->words == 3 ? function(g, 3)                                                            \
     : (g)->words == 4 ? function(g, 4)                                                            \
                       : function(g, PGR_MAX((g)->words, FEW_WORDS + 1)))

/* Nodes, one after another. */
typedef struct {
    uint32_t *start;
    size_t count, size, capacity; /* in nodes, in words and in words */
} node_list;

typedef struct {
    uint32_t bits;
    size_t word;
} term;

PGR_INLINE size_t term_count(const uint32_t *set, size_t words)
{
    return words <= FEW_WORDS ? words : set[0];
}

PGR_INLINE term term_at(const uint32_t *set, size_t i, size_t words)
{
    return words <= FEW_WORDS ? (term){set[i], i} : (term){set[1 + 2 * i], set[2 + 2 * i]};
}

PGR_INLINE size_t size_of_terms(size_t count, size_t words)
{
    return words <= FEW_WORDS ? words : 1 + 2 * count;
}

PGR_INLINE const uint32_t *samples_of(const uint32_t *node, size_t words)
{
    return node + NODE_SLOTS + size_of_terms(term_count(node + NODE_SLOTS, words), words);
}

PGR_INLINE size_t node_size(const uint32_t *node, size_t words)
{
    const uint32_t *samples = samples_of(node, words);
    return (size_t)(samples - node) + size_of_terms(term_count(samples, words), words);
}

/* Append to a set of `count` terms and return its new count. Two words past its end are spoilt. */
PGR_INLINE size_t add_term(uint32_t *set, size_t count, term next, size_t words)
{
    if (words <= FEW_WORDS) {
        set[count] = next.bits;
        return count + 1;
    }
    set[1 + 2 * count] = next.bits;
    set[2 + 2 * count] = (uint32_t)next.word;
    return count + (next.bits != 0);
}

/* Finish a set and return its end. */
PGR_INLINE uint32_t *end_set(uint32_t *set, size_t count, size_t words)
{
    if (words > FEW_WORDS) set[0] = (uint32_t)count;
    return set + size_of_terms(count, words);
}

/* The lowest member of a set that is not empty. */
PGR_INLINE size_t first_member(const uint32_t *set, size_t words)
{
    size_t i = 0;
    uint32_t before = 0; /* counting the leading zero words needs no branch */
    for (size_t w = 0; words <= FEW_WORDS && w + 1 < words; w++) i += !(before |= set[w]);
    const term first = term_at(set, i, words);
    return 32 * first.word + (size_t)pgr_lowest_bit(first.bits);
}

#endif
