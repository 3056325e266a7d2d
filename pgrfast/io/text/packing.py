"""Turn tokens into marker blocks.

Markers that show the same spellings and list the same alleles share one translation table, so
Python decides a few dozen cases and C applies them to every call.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from pgrfast._kernels.cells import mark_tokens, translate_tokens
from pgrfast.blocks import MarkerBlock, Provenance
from pgrfast.calls import Calls
from pgrfast.coding import BANDS, DIPLOID, Coding
from pgrfast.errors import InputError, file_error
from pgrfast.io.text.calls import DATES, DELETION, GAP, HETEROZYGOUS, Call, Scheme, is_date, tidy
from pgrfast.io.text.chunks import Chunk, Tokens
from pgrfast.io.text.spool import Spool
from pgrfast.parallel import ordered_map, ranges
from pgrfast.sites import UNKNOWN, Sites

Part = TypeVar("Part")

# One comma or point before three digits may be a decimal mark, and 1.2E+07 has lost digits.
_THOUSANDS = re.compile(r"\d{1,3}(([.,]\d{3}){2,}|([\s']\d{3})+)")
_WHOLE = re.compile(r"\d{1,15}[.,]0{1,2}|\d[eE]\+0\d")
_MAX_FLAGS = 1 << 24  # markers x spellings looked at in one go


@dataclass(frozen=True)
class Markers:
    """What a file says about its markers. `alleles` are listed as `A/G`, the reference first."""

    ids: Sequence[str]
    chromosomes: Sequence[str] | None = None
    positions: Sequence[str] | None = None
    alleles: Sequence[str] | None = None

    def __getitem__(self, part: slice) -> "Markers":
        others = (self.chromosomes, self.positions, self.alleles)
        return Markers(self.ids[part], *(column and column[part] for column in others))


class Packed(NamedTuple):
    block: MarkerBlock
    n_half_calls: int


class _Case(NamedTuple):
    """How to code a marker that shows certain calls."""

    alleles: tuple[str, ...]
    coding: Coding
    codes: list[int]  # for each of the calls
    is_half: list[bool]


def pack_spool(
    spool: Spool,
    scheme: Scheme,
    markers: Markers,
    provenance: Provenance,
    threads: int,
    column_names: Sequence[str],
    by_column: bool,
) -> Iterator[MarkerBlock]:
    """The blocks of a spool, whose markers are rows or columns. Unknown cells raise at once."""
    meanings = [scheme.read(tidy(spelling)) for spelling in spool.spellings]
    if unknown := [token for token, call in enumerate(meanings) if call is None]:
        row, column, cell = next(spool.find(unknown))
        raise unknown_call(spool.path, int(spool.lines[row]), column_names[column], cell, scheme)
    known = [call or () for call in meanings]
    provenance.coding = scheme.name

    def pack_part(part: tuple[slice, Tokens]) -> list[Packed]:
        return _pack(part[1], by_column, known, scheme, markers[part[0]])

    parts = spool.by_columns() if by_column else spool.by_rows()
    return pack_all(pack_part, parts, provenance, threads)


def pack_chunk(
    path: Path, chunk: Chunk, scheme: Scheme, markers: Markers, samples: Sequence[str]
) -> list[Packed]:
    """The blocks of a chunk whose rows are markers."""
    meanings = [scheme.read(tidy(spelling)) for spelling in chunk.spellings]
    if None in meanings:
        row, column = np.argwhere(np.array([call is None for call in meanings])[chunk.tokens])[0]
        cell = chunk.spellings[chunk.tokens[row, column]]
        raise unknown_call(path, int(chunk.lines[row]), samples[column], cell, scheme)
    return _pack(chunk.tokens, False, [call or () for call in meanings], scheme, markers)


def pack_all(
    pack_part: Callable[[Part], list[Packed]],
    parts: Iterable[Part],
    provenance: Provenance,
    threads: int,
) -> Iterator[MarkerBlock]:
    """Pack parts on threads, and count their half calls."""
    for results in ordered_map(pack_part, parts, threads):
        for block, n_half_calls in results:
            if n_half_calls:
                provenance.dropped["half calls"] += n_half_calls
            yield block


def unknown_call(path: Path, line: int, column: str, cell: str, scheme: Scheme) -> InputError:
    place = f" in column {column!r}" if column else ""
    remedy = DATES if is_date(cell) else scheme.remedy
    problem = f"{cell.strip()[:40]!r}{place} is no call among {scheme.name}. {remedy}"
    return file_error(path, problem, line)


def _pack(
    tokens: Tokens, by_column: bool, meanings: list[Call], scheme: Scheme, markers: Markers
) -> list[Packed]:
    packed = []
    for part in ranges(len(markers.ids), _MAX_FLAGS // len(meanings)):
        some = np.ascontiguousarray(tokens[:, part] if by_column else tokens[part])
        packed.append(_pack_block(some, by_column, meanings, scheme, markers[part]))
    return packed


def _pack_block(
    tokens: Tokens, by_column: bool, meanings: list[Call], scheme: Scheme, markers: Markers
) -> Packed:
    if scheme.alleles:  # every marker has the same alleles, whichever calls it shows
        shown: Iterable[bytes] = repeat(b"\xff" * len(meanings), len(markers.ids))
    else:
        flags = np.packbits(mark_tokens(tokens, by_column, len(meanings)), axis=1)
        shown = flags.view(f"V{flags.shape[1]}").ravel().tolist()
    numbers: dict[tuple[bytes, str], int] = {}
    keys = zip(shown, markers.alleles or repeat(""), strict=False)
    case_of = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int32)

    cases = []
    code_tables, half_tables = np.zeros((2, len(numbers), len(meanings)), np.uint16)
    for number, (bits, listed) in enumerate(numbers):
        used = np.flatnonzero(np.unpackbits(np.frombuffer(bits, np.uint8), count=len(meanings)))
        case = _decide(tuple(meanings[k] for k in used), listed, scheme.alleles, scheme.dominant)
        code_tables[number, used], half_tables[number, used] = case.codes, case.is_half
        cases.append(case)

    codes = translate_tokens(tokens, by_column, code_tables, case_of)
    narrowest = codes.astype(np.min_scalar_type(code_tables.max()), copy=False)
    calls = Calls.from_codes(
        narrowest.T if by_column else narrowest, [case.coding for case in cases], case_of
    )
    alleles = [cases[number].alleles for number in case_of.tolist()]
    sites = Sites.from_columns(
        markers.ids, _whole(markers.chromosomes), _whole(markers.positions), alleles
    )
    halves = translate_tokens(tokens, by_column, half_tables, case_of) if half_tables.any() else 0
    return Packed(MarkerBlock(calls, sites), int(np.count_nonzero(halves)))


def _whole(cells: Sequence[str] | None) -> Sequence[str] | None:
    """Undo what R and spreadsheets do to whole numbers, so that positions match between files.

    >>> _whole(["1e+05", "1500.0", "1,234,567", "12.345", "1.2E+07", "1H"])
    ['100000', '1500', '1234567', '12.345', '1.2E+07', '1H']
    """
    if cells is None or "".join(cells).isalnum():
        return cells

    def undo(cell: str) -> str:
        if _THOUSANDS.fullmatch(cell):
            return re.sub(r"\D", "", cell)
        return str(int(float(cell.replace(",", ".")))) if _WHOLE.fullmatch(cell) else cell

    undone = {cell: undo(cell) for cell in set(cells)}
    return [undone[cell] for cell in cells]


@lru_cache(maxsize=4096)
def _decide(shown: tuple[Call, ...], listed: str, fixed: tuple[str, ...], dominant: bool) -> _Case:
    named = listed.upper().strip("[]").replace(",", "/").split("/")
    declared = tuple(dict.fromkeys(name for name in named if name not in ("", "N", "NA", "0")))
    gaps = {GAP} if DELETION in declared else {GAP, DELETION}
    whole = [call if gaps.isdisjoint(call) else () for call in shown]
    others = {name for call in whole if call != HETEROZYGOUS for name in call}.difference(declared)
    alleles = fixed or (
        *(name for name in declared if name != GAP),
        *sorted(others, key=lambda name: (len(name), name)),
    )
    index = {name: k for k, name in enumerate(alleles)}
    genotypes = [
        (0, 1) if call == HETEROZYGOUS else tuple(sorted(index[name] for name in call))
        for call in whole
    ]
    coding = BANDS if dominant else _coding(sorted(set(genotypes) - {()}))
    code = {genotype: k for k, genotype in enumerate(((), *coding.genotypes))}
    is_half = [not gaps.isdisjoint(call) and not (gaps | {"+"}).issuperset(call) for call in shown]
    if fixed:
        alleles = tuple(named) if len(named) == len(fixed) else (UNKNOWN,)
    return _Case(alleles, coding, [code[genotype] for genotype in genotypes], is_half)


def _coding(genotypes: list[tuple[int, ...]]) -> Coding:
    usual = Coding.biallelic(len(genotypes[0])) if genotypes else DIPLOID
    return usual if set(genotypes) <= set(usual.genotypes) else Coding(tuple(genotypes))
