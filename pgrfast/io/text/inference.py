"""Choose how a plain table writes its calls, from every spelling in it. Doubt is an error."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from pgrfast.errors import InputError, file_error
from pgrfast.io.options import ReadOptions
from pgrfast.io.text import calls
from pgrfast.io.text.calls import Scheme
from pgrfast.io.text.spool import Spool

_LARGEST_EVIDENT_PLOIDY = 8  # more values than that are likelier to number alleles
_LARGEST_MISSING_SHARE = 0.25  # more cells of -1 than this are homozygotes
_HALF_DELETED = re.compile(r"-:[ACGT]+|[ACGT]+:-")


def infer_scheme(spool: Spool, shapes: Collection[str], options: ReadOptions) -> Scheme:
    """`shapes` are those of the first rows' calls, so that a stray cell changes nothing."""
    spelled = {calls.tidy(spelling) for spelling in spool.spellings}
    cells = spelled - calls.NO_CALL
    for absent, present in calls.BAND_WORDS:
        if cells - {absent} == {present} and absent in spelled:
            return calls.bands(absent, present)
    if "" in spelled and cells in ({"1"}, {"+"}) and not {"-", "0"} & spelled:
        # As missing calls, the blanks would leave nothing to compare.
        return replace(calls.bands("", *cells), name=f"blank/{min(cells)} bands")
    if not {"letter", "letters", "split letters"}.isdisjoint(shapes):
        scheme = _letter_scheme(cells, options.ploidy)
        # KASP has "?" for no call, and no half calls.
        is_kasp = {"?", "-:-"} <= spelled or any(map(_HALF_DELETED.fullmatch, cells))
        return calls.with_deletions(scheme) if is_kasp else scheme
    if options.coding == "alleles" or (options.coding is None and {"size", "numbers"} & {*shapes}):
        return allele_scheme(spool, options)
    values = {value for cell in cells if (value := calls.number(cell)) is not None}
    if options.coding == "imputed":
        values = {round(value) for value in values}
    no_calls = {value for value in values if calls.plain(str(value)) in calls.NO_CALL}
    # Nines are a common code for no call, but a few of them are a mistake.
    nines = {n for n in values & {9, 99, 999} if n - 1 not in values and _is_widespread(spool, {n})}
    has_missing = bool(spelled - cells or no_calls or nines)
    scheme = _number_scheme(spool, values - no_calls - nines, has_missing, options)
    scheme = calls.with_missing(scheme, nines | (values & {-1}))
    return calls.rounded(scheme) if options.coding == "imputed" else scheme


def allele_scheme(spool: Spool, options: ReadOptions) -> Scheme:
    """The scheme for alleles that are sizes or numbers."""
    spelled = {calls.tidy(spelling) for spelling in spool.spellings}
    pieces = [[*map(calls.plain, calls.split_alleles(cell))] for cell in spelled]
    sizes = {parts[0] for parts in pieces if parts[0].isdigit()} - {"0"}
    if any(
        len(parts) > 1 for cell, parts in zip(spelled, pieces, strict=True) if calls.shape(cell)
    ):
        ploidy = options.ploidy or _usual_length(pieces)
        scheme = calls.numbered(ploidy, gaps=_gaps(spool, pieces, options))
        # Where no call names an allele twice, each is listed once and spare places are left open.
        named = [
            [name for name in scheme.read(cell) or () if name != calls.GAP] for cell in spelled
        ]
        return calls.unpadded(scheme, 2 if any(len(set(n)) < len(n) for n in named) else 1)
    if options.ploidy == 1:
        return calls.numbered(1, gaps=_gaps(spool, pieces, options))
    for digits, lengths in ((3, {4, 5, 6}), (2, {3, 4}), (1, {2})):
        fits = {*map(len, sizes)} <= lengths and any(len(size) > 2 * digits - 1 for size in sizes)
        if fits and _are_pairs(sizes, digits):
            return calls.numbered(digits=digits)
    raise file_error(
        spool.path,
        "each cell holds one allele, and the header does not show which columns belong together. "
        "Give the number of columns per call with --ploidy, which is 1 for inbred lines.",
    )


def _are_pairs(sizes: set[str], digits: int) -> bool:
    """Whether numbers such as 1214 are two alleles run together, which some homozygote shows."""
    if digits == 1:
        return set("".join(sizes)) <= set("1234") and not sizes.isdisjoint({"11", "22"})
    return any(int(size[:-digits]) == int(size[-digits:]) for size in sizes)


def _gaps(spool: Spool, pieces: list[list[str]], options: ReadOptions) -> set[float]:
    """The numbers that stand for no allele: 0 as a rule, and nines far above any size."""
    names = {name for parts in pieces for name in parts}
    sizes = {value for name in names if (value := calls.number(name)) and value > 0}
    nines = {n for n in sizes & {999, 9999} if max(sizes - {999, 9999}, default=0) < 0.9 * n}
    return nines if _zero_is_allele(spool, pieces, sizes - nines, options) else nines | {0}


def _zero_is_allele(
    spool: Spool, pieces: list[list[str]], others: set[float], options: ReadOptions
) -> bool:
    names = {name for parts in pieces for name in parts}
    if "0" not in names or min(others, default=0) > 10:
        return False
    if others <= {1} or options.missing_codes or not names.isdisjoint({".", "-9", "-1"}):
        return True
    heterozygotes = [set(parts) for parts in pieces if len(set(parts)) > 1]
    if heterozygotes and (max(others) >= 4 or not any("0" in call for call in heterozygotes)):
        return False
    if {"0", "1"} in heterozygotes:
        return True
    raise file_error(
        spool.path,
        "0 could be an allele or a missing call. Give the code for missing calls with "
        "--missing-code: 0, or -9 if 0 is an allele.",
    )


def _usual_length(pieces: Sequence[Sequence[str]]) -> int:
    lengths = Counter(len(parts) for parts in pieces if len(parts) > 1)
    return min(lengths, key=lambda length: (-lengths[length], length), default=2)


def _letter_scheme(cells: set[str], ploidy: int | None) -> Scheme:
    def n_unknown(scheme: Scheme) -> int:
        return sum(scheme.read(cell) is None for cell in cells)

    if n_unknown(calls.x_and_y()) < n_unknown(calls.bases()):
        return calls.x_and_y()
    is_cross = "B" in cells and cells.isdisjoint("GT")  # so that its C or D is what is refused
    makers = [calls.a_and_b] if is_cross else [calls.bases, calls.a_and_b]
    make = min(makers, key=lambda make: n_unknown(make(2)))
    return make(ploidy or _usual_length([make(2).read(c) or () for c in cells if len(c) > 1]))


def _number_scheme(
    spool: Spool, values: set[float], has_missing: bool, options: ReadOptions
) -> Scheme:
    coding = options.coding if options.coding != "imputed" else None
    coding = coding or _number_coding(spool, values, has_missing, options.ploidy)
    if coding == "bands":
        return calls.bands()
    if coding == "dart":
        return calls.dosage((0, 2, 1))
    if coding == "centered":
        ploidy = options.ploidy or 2 * int(-min(values | {-1}))
        return calls.dosage([copies - ploidy / 2 for copies in range(ploidy + 1)])
    if coding == "fractions":
        ploidy = options.ploidy or (4 if values & {0.25, 0.75} else 2)
        return calls.dosage([copies / ploidy for copies in range(ploidy + 1)])
    ploidy = options.ploidy or _ploidy(spool, values)
    return calls.dosage(range(ploidy + 1))


def _number_coding(spool: Spool, values: set[float], has_missing: bool, ploidy: int | None) -> str:
    if max(values, default=0) <= 1 and any(0 < value < 1 for value in values):
        return "fractions"
    if values >= {-2, -1, 1} and values <= {-2, -1, 0, 1, 2}:
        if has_missing:
            return "centered"
        raise file_error(
            spool.path,
            "the calls run from -2 to 2, so they are either a tetraploid's centred dosages, or "
            "0, 1 and 2 with two codes for no call, as Axiom writes them. Say which with "
            "--coding centered or --missing-code -2.",
        )
    if values - {0} == {-1, 1}:
        if has_missing or spool.share(_tokens_of(spool, {-1})) > _LARGEST_MISSING_SHARE:
            return "centered"
        raise file_error(
            spool.path,
            "the calls are -1, 0 and 1, so -1 is either a homozygote or a missing band. "
            "Say which with --coding centered or --coding bands.",
        )
    if ploidy is None and values - {-1} <= {0, 1}:
        return "bands"
    if 0 not in values and ploidy is None and not any(value % 1 for value in values):
        raise file_error(
            spool.path,
            f"the calls are {_listing(values)} and never 0, so they may not be dosages. Use "
            "--coding dosage, or --coding alleles with --ploidy for the columns per call.",
        )
    return "dosage"


def _ploidy(spool: Spool, values: set[float]) -> int:
    """The end of the run 0, 1, 2 and so on. Values past a gap are left to be refused."""
    top = 2
    while top + 1 in values:
        top += 1
    is_usual = top % 2 == 0 and top <= _LARGEST_EVIDENT_PLOIDY
    if top > 2 and not (is_usual and _is_widespread(spool, set(range(3, top + 1)))):
        raise _doubtful_ploidy(spool, top)
    return top


def _is_widespread(spool: Spool, values: Collection[float]) -> bool:
    """Whether more columns have these values than a typing error or a stray column explains."""
    columns = set()
    for _, column, _ in spool.find(_tokens_of(spool, values)):
        columns.add(column)
        if len(columns) > min(2, spool.n_columns // 10):
            return True
    return False


def _doubtful_ploidy(spool: Spool, top: int) -> InputError:
    row, _, _ = next(spool.find(_tokens_of(spool, {top})))
    return file_error(
        spool.path,
        f"'{top}' may be a polyploid's dosage, an allele, a missing call, a mistake, or in a "
        "column of other data. Correct it, or use --ploidy, --coding alleles, "
        f"--missing-code {top} or --first-call-column.",
        int(spool.lines[row]),
    )


def _tokens_of(spool: Spool, values: Collection[float]) -> list[int]:
    return [k for k, cell in enumerate(spool.spellings) if calls.number(calls.tidy(cell)) in values]


def _listing(values: set[float]) -> str:
    return ", ".join(f"{value:g}" for value in sorted(values)[:8])
