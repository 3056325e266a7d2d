#include "subtree_vote.h"

#include "simd/platform.h"

/* Enough of a ballot's counts to name the winner after any one vote is withdrawn. */
typedef struct {
    int32_t voters;
    int32_t most, runner_up; /* the two highest counts, which may be equal */
    int32_t third;
    int32_t leader, rival; /* the labels that have `most` and `runner_up` */
    int32_t wider;         /* the next ballot outward with more voters, or -1 */
} tally;

static const tally NO_VOTES = {.leader = -1, .rival = -1};

PGR_INLINE void add_votes(tally *t, int32_t *counts, const int32_t *labels, int32_t n)
{
    for (int32_t k = 0; k < n; k++) {
        const int32_t label = labels[k];
        if (label < 0) continue;
        const int32_t count = ++counts[label];
        t->voters++;
        if (label == t->leader) {
            t->most = count;
        } else if (count > t->runner_up) {
            if (label != t->rival) t->third = t->runner_up;
            const bool leads = count > t->most;
            t->rival = leads ? t->leader : label;
            t->runner_up = leads ? t->most : count;
            t->leader = leads ? label : t->leader;
            t->most = leads ? count : t->most;
        } else {
            t->third = PGR_MAX(t->third, count);
        }
    }
}

static void clear_counts(int32_t *counts, const int32_t *labels, int32_t n)
{
    for (int32_t k = 0; k < n; k++) counts[PGR_MAX(labels[k], 0)] = 0;
}

/* `ring` holds the labels twice over, so that no stretch wraps. `counts` is left as zeros. */
static void count_ballots(const pgr_subtree_plan *plan, const int32_t *ring, int32_t *counts,
                          tally *tallies)
{
    tally running = NO_VOTES;
    pgr_ballot counted = {0};
    for (int32_t b = 0; b < plan->n_ballots; b++) {
        const pgr_ballot ballot = plan->ballots[b];
        int32_t before = counted.start - ballot.start;
        if (before < 0) before += plan->n_leaves;
        if (before + counted.size > ballot.size) {
            clear_counts(counts, ring + counted.start, counted.size);
            running = NO_VOTES;
            before = counted.size = 0;
        }
        const int32_t done = before + counted.size;
        add_votes(&running, counts, ring + ballot.start, before);
        add_votes(&running, counts, ring + ballot.start + done, ballot.size - done);
        tallies[b] = running;
        counted = ballot;
    }
    clear_counts(counts, ring + counted.start, counted.size);
    for (int32_t b = plan->n_ballots - 1; b >= 0; b--) {
        const int32_t next = plan->ballots[b].wider;
        const bool adds_none = next >= 0 && tallies[next].voters == tallies[b].voters;
        tallies[b].wider = adds_none ? tallies[next].wider : next;
    }
}

/* The label with strictly the most votes once `own` has given one up, or -1. */
static int32_t winner(const tally *t, int32_t own)
{
    if (t->most > t->runner_up)
        return own != t->leader || t->most - 1 > t->runner_up ? t->leader : -1;
    if (t->third == t->most) return -1;
    return own == t->leader ? t->rival : own == t->rival ? t->leader : -1;
}

static int32_t call_leaf(const tally *tallies, int32_t ballot, int32_t own)
{
    if (tallies[ballot].voters == (own >= 0)) ballot = tallies[ballot].wider;
    if (ballot < 0) return -1;
    const int32_t call = winner(&tallies[ballot], own), wider = tallies[ballot].wider;
    return call >= 0 || wider < 0 ? call : winner(&tallies[wider], own);
}

int pgr_subtree_vote(const pgr_subtree_plan *plan, const int32_t *labels, int64_t n_replicates,
                     int32_t n_classes, int32_t *calls)
{
    const int32_t n = plan->n_leaves;
    int32_t *ring = pgr_allocate(2 * (size_t)n, sizeof *ring);
    int32_t *counts = pgr_allocate((size_t)n_classes + 1, sizeof *counts);
    tally *tallies = pgr_allocate((size_t)plan->n_ballots, sizeof *tallies);
    const int status = ring && counts && tallies ? PGR_OK : PGR_ERR_MEMORY;
    for (int64_t r = 0; status == PGR_OK && r < n_replicates; r++, labels += n, calls += n) {
        for (int32_t k = 0; k < n; k++) ring[k] = ring[n + k] = labels[plan->ring[k]];
        count_ballots(plan, ring, counts, tallies);
        for (int32_t leaf = 0; leaf < n; leaf++)
            calls[leaf] = call_leaf(tallies, plan->first_ballot[leaf], labels[leaf]);
    }
    pgr_free(ring);
    pgr_free(counts);
    pgr_free(tallies);
    return status;
}
