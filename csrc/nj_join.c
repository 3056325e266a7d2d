/* The joins. nj_state.h explains the method. */
#include <math.h>

#include "nj_state.h"

#define PGR_BODY "nj_join_body.h"
#include "simd/each_path.h"

enum {
    ROWS_AHEAD = 24, /* how far down a column to prefetch */
    JOIN_COST = 8,   /* per live slot, in cells read along a row */
    ZERO_BRANCH = 4  /* a branch of no more whole units is only the rounding of the input */
};

static double least_difference(const pgr_nj *nj, const double *a, const double *b, int64_t n)
{
    return PGR_DISPATCH(nj->simd, least_difference)(a, b, n);
}

static void update_group(pgr_nj *nj, int32_t group)
{
    const int32_t first = group * NJ_GROUP, size = PGR_MIN(NJ_GROUP, nj->n_slots - first);
    nj->group_best[group] = least_difference(nj, nj->bound + first, nj->mean + first, size);
}

static void update_groups(pgr_nj *nj)
{
    for (int32_t group = 0; group * NJ_GROUP < nj->n_slots; group++) update_group(nj, group);
}

/* The earliest row with the least bound on d - u - u. */
static int32_t best_row(const pgr_nj *nj)
{
    int32_t row = 0;
    double best = INFINITY;
    for (int32_t group = 0; group * NJ_GROUP < nj->n_slots; group++) {
        if (nj->group_best[group] < best) {
            best = nj->group_best[group];
            row = group * NJ_GROUP;
        }
    }
    while (nj->bound[row] - nj->mean[row] != best) row++;
    return row;
}

static void read_row(pgr_nj *nj, int32_t row)
{
    nj->bound[row] = least_difference(nj, nj_row(nj, row), nj->mean, row);
    nj->read_at[row] = nj->n_live;
    update_group(nj, row / NJ_GROUP);
}

/* The earliest column that meets the bound of a row just read. */
static int32_t best_column(const pgr_nj *nj, int32_t row)
{
    const double *cells = nj_row(nj, row), least = nj->bound[row];
    int32_t column = 0;
    while (column + NJ_GROUP < row &&
           least_difference(nj, cells + column, nj->mean + column, NJ_GROUP) != least)
        column += NJ_GROUP;
    while (cells[column] - nj->mean[column] != least) column++;
    return column;
}

/* The index of a slot in `live`. */
static int32_t find_live(const pgr_nj *nj, int32_t slot)
{
    int32_t low = 0, high = nj->n_live - 1;
    while (low < high) {
        const int32_t middle = (low + high) / 2;
        if (nj->live[middle] < slot)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void attach(pgr_nj *nj, int32_t slot, int32_t parent, double distance)
{
    const double length = distance - nj->height[slot];
    nj->job.parents[nj->node[slot]] = parent;
    nj->job.lengths[nj->node[slot]] = fabs(length) > ZERO_BRANCH ? length / nj->scale : 0;
}

/* Replace the distance from slot k to b by its average with that to a. Halves round up. */
PGR_INLINE double merge_cell(pgr_nj *nj, int32_t k, double to_a, double *to_b)
{
    const double both = to_a + *to_b, average = (both / 2 + 0.25 + NJ_WHOLE) - NJ_WHOLE;
    nj->sum[k] += average - both;
    return *to_b = average;
}

/* Make live[at_b] the new node. The triangle holds a node in its row, then down its column. */
static void merge_rows(pgr_nj *nj, int32_t at_a, int32_t at_b)
{
    const int32_t *live = nj->live, a = live[at_a], b = live[at_b], last = nj->n_live - 1;
    double *row_a = nj_row(nj, a), *row_b = nj_row(nj, b), sum = 0;
    for (int32_t at = 0; at < at_a; at++)
        sum += merge_cell(nj, live[at], row_a[live[at]], &row_b[live[at]]);
    for (int32_t at = at_a + 1; at < at_b; at++) {
        pgr_prefetch(nj_row(nj, live[PGR_MIN(at + ROWS_AHEAD, last)]) + a);
        sum += merge_cell(nj, live[at], nj_row(nj, live[at])[a], &row_b[live[at]]);
    }
    for (int32_t at = at_b + 1; at <= last; at++) {
        const double *ahead = nj_row(nj, live[PGR_MIN(at + ROWS_AHEAD, last)]);
        double *row = nj_row(nj, live[at]);
        pgr_prefetch(ahead + a);
        pgr_prefetch(ahead + b);
        sum += nj->merged[live[at]] = merge_cell(nj, live[at], row[a], &row[b]);
    }
    nj->sum[b] = sum;
}

/* A row may sleep only while the two live slots before it hold its copies. */
static void wake_after(pgr_nj *nj, int32_t joined)
{
    for (int32_t at = joined + 1; at <= joined + 2 && at < nj->n_live; at++) {
        const int32_t slot = nj->live[at];
        if (nj->idle[slot] != 0) nj->bound[slot] = -INFINITY;
        nj->idle[slot] = 0;
    }
}

static void vacate(pgr_nj *nj, int32_t at)
{
    const int32_t slot = nj->live[at];
    nj->vacant[slot] = -INFINITY;
    nj->idle[slot] = nj->bound[slot] = INFINITY;
    nj->n_live--;
    memmove(nj->live + at, nj->live + at + 1, (size_t)(nj->n_live - at) * sizeof *nj->live);
}

static void update_means_and_bounds(pgr_nj *nj, int32_t newest)
{
    double *spare = nj->old_mean;
    nj->old_mean = nj->mean;
    nj->mean = spare;
    nj->old_mean[newest] = INFINITY; /* its change of mean concerns no bound */
    PGR_DISPATCH(nj->simd, compute_means)(nj);
    PGR_DISPATCH(nj->simd, lower_bounds)(nj, newest);
    update_groups(nj);
}

static void join_pair(pgr_nj *nj, int32_t a, int32_t b)
{
    const int32_t parent = 2 * nj->job.n - nj->n_live;
    const int32_t at_a = find_live(nj, a), at_b = find_live(nj, b);
    const double between = nj_row(nj, b)[a], lean = (nj->sum[a] - nj->sum[b]) / (nj->n_live - 2);
    attach(nj, a, parent, (between + lean) / 2);
    attach(nj, b, parent, (between - lean) / 2);
    nj->node[b] = parent;
    nj->height[b] = between / 2;
    merge_rows(nj, at_a, at_b);
    wake_after(nj, at_a);
    wake_after(nj, at_b);
    vacate(nj, at_a);
    update_means_and_bounds(nj, b);
}

static void join_last_three(pgr_nj *nj)
{
    const int32_t root = 2 * nj->job.n - 3, a = nj->live[0], b = nj->live[1], c = nj->live[2];
    const double ab = nj_row(nj, b)[a], ac = nj_row(nj, c)[a], bc = nj_row(nj, c)[b];
    attach(nj, a, root, (ab + ac - bc) / 2);
    attach(nj, b, root, (ab + bc - ac) / 2);
    attach(nj, c, root, (ac + bc - ab) / 2);
    nj->job.parents[root] = -1;
    nj->job.lengths[root] = 0;
    nj->n_live = 0;
    nj->stage = NJ_DONE;
}

/* Each stage advances by one row or one join, and returns what that cost. */

static int64_t advance_summing(pgr_nj *nj)
{
    const int32_t row = nj->cursor++;
    PGR_DISPATCH(nj->simd, add_row)(nj->sum, nj_row(nj, row), row);
    if (nj->cursor == nj->n_slots) {
        PGR_DISPATCH(nj->simd, compute_means)(nj);
        update_groups(nj);
        nj->stage = NJ_JOINING;
    }
    return row;
}

static int64_t advance_joining(pgr_nj *nj)
{
    if (nj->n_live == 3) {
        join_last_three(nj);
        return 0;
    }
    const int32_t row = best_row(nj);
    if (nj->read_at[row] != nj->n_live) {
        read_row(nj, row);
        return row + nj->n_slots / NJ_GROUP;
    }
    join_pair(nj, best_column(nj, row), row);
    if (nj->n_live < nj->n_slots - nj->n_slots / 3) {
        nj->stage = NJ_PACKING;
        nj->cursor = 0;
    }
    return (int64_t)JOIN_COST * nj->n_live;
}

/* Close up the vacant slots in place. Everything moves towards the start, in order. */
static int64_t advance_packing(pgr_nj *nj)
{
    const int32_t to = nj->cursor++, from = nj->live[to];
    const double *old_row = nj_row(nj, from);
    double *row = nj_row(nj, to);
    for (int32_t k = 0; k < to; k++) row[k] = old_row[nj->live[k]];
    double *fields[] = {nj->sum, nj->height, nj->mean, nj->vacant, nj->idle, nj->bound};
    for (size_t f = 0; f < sizeof fields / sizeof *fields; f++) fields[f][to] = fields[f][from];
    nj->node[to] = nj->node[from];
    if (nj->cursor == nj->n_live) {
        nj->n_slots = nj->n_live;
        for (int32_t slot = 0; slot < nj->n_slots; slot++) nj->live[slot] = slot;
        update_groups(nj);
        nj->stage = NJ_JOINING;
    }
    return 2 * (int64_t)from;
}

int32_t pgr_nj_join(pgr_nj *nj, int64_t effort)
{
    while (effort > 0 && nj->stage != NJ_DONE) {
        if (nj->stage == NJ_SUMMING)
            effort -= advance_summing(nj);
        else if (nj->stage == NJ_JOINING)
            effort -= advance_joining(nj);
        else
            effort -= advance_packing(nj);
    }
    return nj->n_live;
}
