/* add_batch: add 16 lines to four bit-sliced digits, and write the line of sixteens that is left.
 * `sixteens` may be one of the 16. */
#if PGR_PATH == PGR_AVX512 || PGR_PATH == PGR_NEON

/* Add a and b to `sum` in every bit position, and return the carries. */
PGR_HELPER vec PGR_ON(full_add)(vec *sum, vec a, vec b)
{
#if PGR_PATH == PGR_AVX512
    /* Taking the carry from the new sum lets both steps overwrite an operand. */
    *sum = _mm512_ternarylogic_epi64(*sum, a, b, 0x96);
    return _mm512_ternarylogic_epi64(a, *sum, b, 0xb2);
#else
    vec differ = vec_xor(a, b), before = *sum;
    *sum = vec_xor(before, differ);
    return vec_select(differ, before, a);
#endif
}

/* Adding the lines in threes first keeps the chain through the lowest digit short. */
PGR_HELPER void PGR_ON(add_batch)(vec digits[LINE_VECS][4], const uint64_t *lines[BATCH],
                                  pgr_line *sixteens)
{
    PGR_UNROLL
    for (int v = 0; v < LINE_VECS; v++) {
        vec in[BATCH], twos[8], fours[4], *digit = digits[v];
        PGR_UNROLL
        for (int k = 0; k < BATCH; k++) in[k] = vec_load(lines[k] + v * VEC_WORDS);
        PGR_UNROLL
        for (int k = 0; k < 5; k++)
            twos[k] = PGR_ON(full_add)(&in[3 * k], in[3 * k + 1], in[3 * k + 2]);
        twos[5] = PGR_ON(full_add)(&in[0], in[3], in[6]);
        twos[6] = PGR_ON(full_add)(&in[9], in[12], in[15]);
        twos[7] = PGR_ON(full_add)(&digit[0], in[0], in[9]);
        PGR_UNROLL
        for (int k = 0; k < 4; k++)
            fours[k] = PGR_ON(full_add)(&digit[1], twos[2 * k], twos[2 * k + 1]);
        const vec first = PGR_ON(full_add)(&digit[2], fours[0], fours[1]);
        const vec second = PGR_ON(full_add)(&digit[2], fours[2], fours[3]);
        vec_store(&sixteens->words[v * VEC_WORDS], PGR_ON(full_add)(&digit[3], first, second));
    }
}

#else

/* Without three-input logic a full adder takes five steps. Two take eight if each pair of addends
 * travels as one of them and their difference. */
typedef struct {
    vec one, differ;
} PGR_ON(pair);

PGR_HELPER PGR_ON(pair) PGR_ON(load_pair)(const uint64_t *lines[2], int v)
{
    const vec one = vec_load(lines[0] + v * VEC_WORDS);
    return (PGR_ON(pair)){one, vec_xor(one, vec_load(lines[1] + v * VEC_WORDS))};
}

/* Add two pairs to `sum` in every bit position, and return the pair of carries. */
PGR_HELPER PGR_ON(pair) PGR_ON(add_pairs)(vec *sum, PGR_ON(pair) a, PGR_ON(pair) b)
{
    const vec middle = vec_xor(*sum, a.differ);
    /* Each carry, as its difference from `middle`. */
    const vec first = vec_or(vec_xor(a.one, *sum), a.differ);
    const vec second = vec_andnot(vec_xor(b.one, middle), b.differ);
    *sum = vec_xor(middle, b.differ);
    return (PGR_ON(pair)){vec_xor(first, middle), vec_xor(first, second)};
}

/* Four whole lines at a time, so that each is fetched once and few registers are needed. */
PGR_HELPER void PGR_ON(add_batch)(vec digits[LINE_VECS][4], const uint64_t *lines[BATCH],
                                  pgr_line *sixteens)
{
    PGR_ON(pair) twos[4][LINE_VECS], fours[2][LINE_VECS];
    PGR_UNROLL
    for (int k = 0; k < 4; k++) {
        PGR_UNROLL
        for (int v = 0; v < LINE_VECS; v++) {
            twos[k][v] = PGR_ON(add_pairs)(&digits[v][0], PGR_ON(load_pair)(lines + 4 * k, v),
                                           PGR_ON(load_pair)(lines + 4 * k + 2, v));
            if (k % 2)
                fours[k / 2][v] = PGR_ON(add_pairs)(&digits[v][1], twos[k - 1][v], twos[k][v]);
        }
    }
    PGR_UNROLL
    for (int v = 0; v < LINE_VECS; v++) {
        const PGR_ON(pair) eights = PGR_ON(add_pairs)(&digits[v][2], fours[0][v], fours[1][v]);
        vec_store(&sixteens->words[v * VEC_WORDS],
                  vec_select(eights.differ, digits[v][3], eights.one));
        digits[v][3] = vec_xor(digits[v][3], eights.differ);
    }
}

#endif
