"""What the text of one cell means, under each way of writing a call."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

Call = tuple[str, ...]
"""The names of a call's alleles. It is missing if empty, and a half call if one name is GAP."""

GAP = "."
DELETION = "-"  # an allele only at a marker that lists it, otherwise a gap
HETEROZYGOUS = ("H",)  # the marker's two alleles, whichever they are
MAX_PLOIDY = 12

NO_CALL = frozenset({
    "", "NA", "N/A", "N.A.", "#N/A", "#NV", "<NA>", "NAN", "NULL", "NONE", "MISSING", "ND", "NC",
    "NOCALL", "NO CALL", "NO_CALL", "FAIL", "FAILED", "UNCALLABLE", "BAD", "N", "NN", "N/N", "X",
    "XX", "U", "?", "??", ".", "..", "./.", ".|.", "-", "--", "---", "-/-", "*", "-9", "-99",
    "-999", "UNUSED", "DUPE", "NTC", "OVER", "SHORT", "EMPTY", "INVALID", "N.D.", "#N/D", "#N/B",
    "#Н/Д",  # noqa: RUF001
})  # fmt: skip
# For an absent and a present band. Excel saves FALSE and TRUE in its own language.
BAND_WORDS = (
    ("-", "+"), ("A", "P"), ("N", "Y"), ("ABSENT", "PRESENT"), ("FALSE", "TRUE"),
    ("FALSCH", "WAHR"), ("FAUX", "VRAI"), ("FALSO", "VERDADERO"), ("ONWAAR", "WAAR"),
)  # fmt: skip
DATES = "A spreadsheet has turned calls such as 1/2 into dates: use the file as it was sent."

_IUPAC = {"R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC", "0": "+-"}
_BETWEEN_ALLELES = re.compile(r"\s*[/|:;,_]\s*|\s+|(?<=\d)-(?=\d)|(?<=^[ACGT])-(?=[ACGT]$)")
# A VCF's call with its other fields, and GenomeStudio's with its score.
_WITH_EXTRAS = re.compile(r"([\d.]+(?:[/|][\d.]+)+):.*|([A-Z-]{2})\|[01][.,]\d+")
_NUMBER = re.compile(r"[+-]?(\d{1,15}([.,]\d*)?|[.,]\d+)(E[+-]\d\d)?", re.ASCII)
_DATE = re.compile(
    r"(19|20)\d\d-[01]\d-[0-3]\d(T.*)?|\d\d?[/.-]\d\d?[/.-](19|20)\d\d|\d\d?[-. ]+[^\W\d]{3}"
)
_X_AND_Y = re.compile(r"[XY]:?[XY]")
_DASHES = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}", "---")
_FLAGS = {"+", *(word for words in BAND_WORDS for word in words if len(word) > 1)}
_ALLELE = re.compile(r"[ACGT]+|[-+DI]|INS|DEL")
_GAPS = frozenset({"N", "X", "?", ".", "0", "NA", "-9", "-1", "*"})


@dataclass(frozen=True)
class Scheme:
    """One way of writing calls.

    `read` takes a tidied cell and gives its call, or None for a cell that has no meaning here.
    `alleles`, if given, are placeholders that every marker has, in order.
    """

    name: str
    read: Callable[[str], Call | None]
    alleles: tuple[str, ...] = ()
    dominant: bool = False
    remedy: str = "Correct it, or if it stands for no call, name it with --missing-code."


def tidy(cell: str) -> str:
    """Drop quotes, brackets, stray spaces, letter case and scores, none of which changes a call."""
    cell = cell.strip().strip("\"'[]").strip().translate(_DASHES).upper()
    return (match[1] or match[2]) if (match := _WITH_EXTRAS.fullmatch(cell)) else cell


@lru_cache(maxsize=4096)
def number(cell: str) -> float | None:
    """Give the value of `2`, `2.0` or `2,0`, or None if the cell is no number."""
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


@lru_cache(maxsize=4096)
def plain(cell: str) -> str:
    """Spell a number in one way, so that 091 and 91.0 are both 91."""
    value = number(cell)
    return cell if value is None else f"{value + 0:.15g}"


def is_date(cell: str) -> bool:
    return _DATE.fullmatch(tidy(cell)) is not None


def with_gaps(cells: Iterable[str], missing_codes: Iterable[str]) -> Iterable[str]:
    """Put GAP in place of the cells that the user has declared missing."""
    missing = {plain(tidy(str(code))) for code in missing_codes}
    return [GAP if plain(tidy(cell)) in missing else cell for cell in cells] if missing else cells


def split_alleles(cell: str) -> list[str]:
    """Split `A/G`, `120|124` and the like."""
    return _BETWEEN_ALLELES.split(cell)


def listed(name: str, calls: Mapping[str, str], dominant: bool = False) -> Scheme:
    """A scheme of a few fixed cells, each with its alleles as a string of 0 and 1."""

    def read(cell: str) -> Call | None:
        key = plain(cell)
        if key in calls:
            return tuple(calls[key])
        return () if key in NO_CALL else None

    return Scheme(name, read, ("0", "1"), dominant)


def bands(absent: str = "0", present: str = "1") -> Scheme:
    """Dominant markers, on which an absent band is data."""
    return listed(f"{absent}/{present} bands", {absent: "0", present: "1"}, dominant=True)


def dosage(values: Iterable[float]) -> Scheme:
    """Copies of one allele: `values` stand for none, one, two and so on, up to the ploidy."""
    cells = [f"{value:g}" for value in values]
    ploidy = len(cells) - 1
    calls = {cell: "0" * (ploidy - copies) + "1" * copies for copies, cell in enumerate(cells)}
    scheme = listed(f"{'/'.join(cells)} dosage", calls)
    return replace(
        scheme, remedy="Correct it, or use --missing-code, --ploidy or --coding imputed."
    )


def rounded(scheme: Scheme) -> Scheme:
    """Read each number as the nearest whole one; halfway between two is no call."""

    def read(cell: str) -> Call | None:
        if (value := number(cell)) is None:
            return scheme.read(cell)
        return () if value % 1 == 0.5 else scheme.read(str(round(value)))

    return replace(scheme, name=f"{scheme.name}, rounded", read=read)


def unpadded(scheme: Scheme, fewest: int) -> Scheme:
    """Drop the gaps that fill a call's spare places, down to `fewest` alleles. One counts twice."""

    def read(cell: str) -> Call | None:
        call = written = scheme.read(cell)
        while call and len(call) > fewest and call[-1] == GAP:
            call = call[:-1]
        return call * 2 if call and len(call) == 1 and call != written else call

    return replace(scheme, read=read)


def with_missing(scheme: Scheme, values: Iterable[float]) -> Scheme:
    """Read these numbers as no call, unless they mean something already, and say so."""
    cells = [cell for value in sorted(values) if scheme.read(cell := f"{value:g}") is None]
    name = f"{scheme.name} with {' and '.join(cells)} for no call" if cells else scheme.name
    return replace(scheme, name=name, read=lambda c: () if plain(c) in cells else scheme.read(c))


def bases(ploidy: int = 2) -> Scheme:
    """Calls such as `AG`, `A/G`, `AAAG` and `R`. A lone base stands for `ploidy` copies."""

    def read(cell: str) -> Call | None:
        if cell in _IUPAC:
            return tuple(_IUPAC[cell])
        if cell == "H":
            return HETEROZYGOUS
        if cell in ("Z", "00", "-1") or (cell in NO_CALL and cell not in ("-", "--", "-/-")):
            return ()
        return _letters(cell, ploidy, _ALLELE.fullmatch)

    return Scheme("base calls", read)


def with_deletions(scheme: Scheme) -> Scheme:
    """Read the dash of `-:AT` as an allele, as KASP means it."""
    return replace(scheme, read=lambda c: scheme.read(c.replace("-", "DEL") if ":" in c else c))


def a_and_b(ploidy: int = 2) -> Scheme:
    """Calls such as `AA`, `AB`, `AAAB` or `A`, `H`, `B`."""

    def read(cell: str) -> Call | None:
        if cell in NO_CALL or cell in ("0", "00", "-1"):
            return ()
        call = _letters("AB" if cell == "H" else cell, ploidy, {"A", "B", DELETION}.__contains__)
        return call and tuple(GAP if allele == DELETION else allele for allele in call)

    return Scheme("A/B calls", read, ("A", "B"))


def x_and_y() -> Scheme:
    """Fluidigm's `XX`, `XY` and `YY`, and KASP's `X:Y`. Among other calls X is no allele."""

    def read(cell: str) -> Call | None:
        if _X_AND_Y.fullmatch(cell):
            return cell[0], cell[-1]
        return () if cell in NO_CALL else None

    return Scheme("X/Y calls", read, ("X", "Y"))


def _letters(cell: str, ploidy: int, is_allele: Callable[[str], object]) -> Call | None:
    parts = split_alleles(cell)
    if len(parts) == 1:
        if len(cell) > 2 and re.search(r"[.*]", cell) and cell.strip(".*"):
            return None  # a remark, as in AG*
        parts = list(cell * ploidy if len(cell) == 1 else cell)
    if len(parts) > MAX_PLOIDY or not all(part in _GAPS or is_allele(part) for part in parts):
        return None
    return tuple(GAP if part in _GAPS else part for part in parts)


def numbered(ploidy: int = 2, digits: int = 0, gaps: Collection[float] = (0,)) -> Scheme:
    """Alleles as sizes or numbers: `120/124`, or `120124` with three `digits` each.

    A lone allele stands for `ploidy` copies. Negative numbers and `gaps` are no alleles.
    """

    def allele(part: str) -> str | None:
        value = number(part)
        if value is None:
            return GAP if part in NO_CALL else None
        if value < 0 or value in gaps:
            return GAP
        return plain(part)

    def read(cell: str) -> Call | None:
        if cell in NO_CALL:
            return ()
        if _DATE.fullmatch(cell):
            return None
        parts = split_alleles(cell)
        if len(parts) == 1 and digits and cell.isdigit():
            padded = cell.zfill(2 * digits)  # spreadsheets drop leading zeros
            parts = [padded[:-digits], padded[-digits:]]
        elif len(parts) == 1:
            parts *= ploidy
        names = [name for name in map(allele, parts) if name]
        return tuple(names) if len(names) == len(parts) <= MAX_PLOIDY else None

    return Scheme("numbered alleles", read)


def run_together(widths: Iterable[int], digits: int = 0) -> Scheme:
    """Calls of two or three digits per allele, as in `0102`.

    2 or 3 digits in all are haploid, unless the `digits` of each allele are given.
    """
    schemes = {
        w: numbered(digits=digits or w // 2) if digits or w > 3 else numbered(1) for w in widths
    }

    def read(cell: str) -> Call | None:
        if cell == GAP or (cell and not cell.strip("0")):
            return ()
        return schemes[len(cell)].read(cell) if cell.isdecimal() and len(cell) in schemes else None

    return Scheme("numbered alleles", read, remedy="Check the number of digits in each call.")


@lru_cache(maxsize=4096)
def shape(cell: str) -> str | None:
    """Name the kind of call that a cell could be; "" for a missing call, None for other text."""
    cell = tidy(cell)
    if cell in NO_CALL:
        return ""
    if (value := number(cell)) is not None:
        return "size" if abs(value) > 10 else "count" if value.is_integer() else "fraction"
    if cell in _FLAGS:
        return "flag"
    if numbered().read(cell) is not None:
        return "numbers" if any(map(str.isdigit, cell)) else ""
    if cell == "P" or any(make().read(cell) is not None for make in (bases, a_and_b, x_and_y)):
        is_split = len(split_alleles(cell)) > 1
        return "letter" if len(cell) == 1 else "split letters" if is_split else "letters"
    return None
