"""Text genotype formats other than VCF, and workbooks that hold them.

A format module has `recognizes(document)` and `open_source(document, options)`. It reads its
header from the `document`'s first rows, and leaves the rest to three shared steps:

    scanning   cuts lines into `chunks` of tokens, one per spelling of a cell, in C on threads
    calls      says what each spelling means; `inference` chooses among the ways of writing calls
    packing    turns tokens into bit planes

A plain `table` has no fixed header, so `layout`, `allele_groups`, `allele_counts`, `other_rows` and
`orientation` work out what is where.

A `spool` holds the tokens in between, where samples are rows or the whole file must be seen first.
"""
