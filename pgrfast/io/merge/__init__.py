"""Several genotype files as one.

files      groups the files into batches that have the same samples
order      sorts the batches' records by site, outside memory
plan       decides which records are one marker
batches    sets the batches side by side, as planned
"""
