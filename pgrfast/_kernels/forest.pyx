"""Random forests: csrc/forest.h."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from pgrfast._kernels.core cimport check, chosen_simd, pgr_simd, require

cdef extern from "forest.h" nogil:
    enum:
        PGR_FOREST_SHARED_TRAINING

    ctypedef struct pgr_forest_cut:
        pass

    ctypedef struct pgr_forest_columns:
        const uint32_t *bits
        const pgr_forest_cut *cuts
        const int32_t *first
        size_t n_samples, widest

    ctypedef struct pgr_forest_plan:
        const int32_t *labels
        const uint32_t *wanted
        const int32_t *training
        size_t n_rows, n_classes, n_training, n_markers, mtry, first_tree, n_trees
        uint64_t seed

    int pgr_forest_vote(
        pgr_simd, const pgr_forest_columns *, const pgr_forest_plan *, int32_t *, uint32_t *
    )
    void pgr_forest_count_pairs(
        pgr_simd, const uint32_t *, size_t, size_t, size_t, size_t, int32_t *, int32_t *
    )
    void pgr_forest_borrow_calls(
        const uint8_t *, const int64_t *, size_t, size_t, const int32_t *, size_t, uint8_t *
    )

SHARED_TRAINING = PGR_FOREST_SHARED_TRAINING


cdef class Grower:
    """Holds a `Columns`, and the samples that may train in the order that bootstraps draw them."""

    cdef object source
    cdef const int32_t[::1] order
    cdef pgr_forest_columns columns
    cdef Py_ssize_t n_samples, n_markers, words

    def __init__(self, columns, order):
        cdef const uint32_t[:, ::1] bits = columns.bits
        cdef const int32_t[:, ::1] cuts = columns.cuts
        cdef const int32_t[::1] first = columns.first
        self.source, self.order = columns, order
        self.n_samples, self.n_markers = columns.n_samples, first.shape[0] - 1
        self.words = (self.n_samples + 31) // 32
        require(bits.shape[1] == self.words and cuts.shape[1] == 3, "a word per 32 samples")
        require(bits.shape[0] == cuts.shape[0] == first[self.n_markers], "a cut per column")
        require(((0 <= order) & (order < self.n_samples)).all(), "samples that exist")
        self.columns.bits, self.columns.first = &bits[0, 0], &first[0]
        self.columns.cuts = <const pgr_forest_cut *>&cuts[0, 0]
        self.columns.n_samples = self.n_samples
        self.columns.widest = np.diff(columns.first).max(initial=0)

    def __reduce__(self):
        return Grower, (self.source, np.asarray(self.order))

    cdef size_t list_training(self, const int32_t *labels, int32_t *training) noexcept nogil:
        cdef size_t count = 0
        cdef Py_ssize_t i
        for i in range(self.order.shape[0]):
            training[count] = self.order[i]
            count += labels[self.order[i]] >= 0
        return count

    cdef int check_sizes(self, labels, wanted, n_classes) except -1:
        require(labels.shape[1] == self.n_samples, "a label per sample")
        require(wanted.shape == (len(labels), self.words), "a set of wanted samples per row")
        return require(labels.max(initial=0) < n_classes, "labels below the number of classes")

    def vote(
        self, labels, wanted, size_t n_classes, size_t mtry, uint64_t seed, trees, leaves=None
    ):
        """Votes as samples x rows x classes, from the slice `trees`."""
        self.check_sizes(labels, wanted, n_classes)
        require(((labels < 0) == (labels[0] < 0)).all(), "the same labelled samples in all rows")
        votes = np.zeros((self.n_samples, len(labels), n_classes), np.int32)
        cdef const int32_t[:, ::1] label_view = labels
        cdef const uint32_t[:, ::1] wanted_view = wanted
        cdef int32_t[:, :, ::1] out = votes
        cdef int32_t[::1] training = np.empty(self.order.shape[0], np.int32)
        cdef pgr_forest_plan plan
        plan.labels, plan.wanted = &label_view[0, 0], &wanted_view[0, 0]
        plan.training, plan.n_training = &training[0], self.list_training(plan.labels, &training[0])
        plan.n_markers, plan.mtry = self.n_markers, mtry
        plan.n_rows, plan.n_classes, plan.seed = len(labels), n_classes, seed
        plan.first_tree, plan.n_trees = trees.start, trees.stop - trees.start
        cdef uint32_t[:, ::1] leaf_view = leaves
        cdef uint32_t *leaf_numbers = NULL
        if leaves is not None:
            require(leaves.shape == (self.n_samples, plan.n_trees), "a leaf per sample and tree")
            leaf_numbers = &leaf_view[0, 0]
        cdef pgr_simd simd = chosen_simd()
        cdef int status
        with nogil:
            status = pgr_forest_vote(simd, &self.columns, &plan, &out[0, 0, 0], leaf_numbers)
        check(status)
        return votes

    def vote_in_stages(
        self,
        labels,
        wanted,
        size_t n_classes,
        const int64_t[::1] mtry,
        const uint64_t[::1] seeds,
        const int64_t[::1] stages,
    ):
        """Each row is a forest of its own; the votes of the trees that each stage adds."""
        self.check_sizes(labels, wanted, n_classes)
        require(mtry.shape[0] == seeds.shape[0] == len(labels), "an mtry and a seed per row")
        require((np.diff(stages, prepend=0) >= 0).all(), "rising stages")
        votes = np.zeros((len(labels), stages.shape[0], self.n_samples, n_classes), np.int32)
        cdef const int32_t[:, ::1] label_view = labels
        cdef const uint32_t[:, ::1] wanted_view = wanted
        cdef int32_t[:, :, :, ::1] out = votes
        cdef int32_t[::1] training = np.empty(self.order.shape[0], np.int32)
        cdef pgr_forest_plan plan
        plan.training, plan.n_rows, plan.n_classes = &training[0], 1, n_classes
        plan.n_markers = self.n_markers
        cdef pgr_simd simd = chosen_simd()
        cdef Py_ssize_t row, stage
        cdef int status = 0
        with nogil:
            for row in range(out.shape[0]):
                plan.labels, plan.wanted = &label_view[row, 0], &wanted_view[row, 0]
                plan.n_training = self.list_training(plan.labels, &training[0])
                plan.mtry, plan.seed, plan.first_tree = mtry[row], seeds[row], 0
                for stage in range(out.shape[1]):
                    plan.n_trees = stages[stage] - plan.first_tree
                    status = status or pgr_forest_vote(
                        simd, &self.columns, &plan, &out[row, stage, 0, 0], NULL
                    )
                    plan.first_tree = stages[stage]
        check(status)
        return votes


def count_pairs(const uint32_t[:, ::1] leaves, rows, int32_t[:, :, ::1] counts):
    """Add to the slice `rows` of counts[0] (same leaf) and counts[1] (both have a leaf)."""
    cdef Py_ssize_t n = leaves.shape[0], start = rows.start, stop = rows.stop
    require(counts.shape[0] == 2 and counts.shape[1] == counts.shape[2] == n, "two square tables")
    require(0 <= start <= stop <= n, "rows that exist")
    cdef pgr_simd simd = chosen_simd()
    with nogil:
        pgr_forest_count_pairs(
            simd, &leaves[0, 0], n, leaves.shape[1], start, stop, &counts[0, 0, 0], &counts[1, 0, 0]
        )


def borrow_calls(
    const uint8_t[:, ::1] planes, const int64_t[::1] first_plane, const int32_t[:, ::1] donors
):
    cdef Py_ssize_t n_markers = first_plane.shape[0] - 1, n = donors.shape[0]
    require(planes.shape[0] == first_plane[n_markers], "the planes of all markers")
    require(planes.shape[1] == (n + 7) // 8, "donors for each sample")
    require(np.max(donors, initial=-1) < n, "donors that exist")
    filled = np.array(planes)
    cdef uint8_t[:, ::1] out = filled
    with nogil:
        pgr_forest_borrow_calls(
            &planes[0, 0], &first_plane[0], n_markers, n, &donors[0, 0], donors.shape[1], &out[0, 0]
        )
    return filled
