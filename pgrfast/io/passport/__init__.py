"""Passport and trait tables, and their join to genotyped samples.

tables     finds the header and the columns among a file's `rows`
columns    chooses the columns of IDs and labels, helped by the `header`
taxa       tidies the labels, with `synonyms`
labels     runs those three steps
join       matches the table's IDs to the samples
"""

from pgrfast.io.passport.join import JoinedLabels, LabelSource, join_labels
from pgrfast.io.passport.labels import LabelFile, Labels, labels_from_groups, read_labels

__all__ = [
    "JoinedLabels",
    "LabelFile",
    "LabelSource",
    "Labels",
    "join_labels",
    "labels_from_groups",
    "read_labels",
]
