"""DArT reports: SNPs in one row or two, and SilicoDArT bands.

A one-row report looks like a dosage table, but 1 is the other homozygote and 2 the heterozygote.
The layout is told from the SNP column and the IDs, never from the calls: inbred lines show no 2.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pgrfast import progress
from pgrfast.blocks import Provenance, Source
from pgrfast.errors import file_error
from pgrfast.io.options import ReadOptions
from pgrfast.io.text import calls
from pgrfast.io.text.calls import GAP, Scheme
from pgrfast.io.text.chunks import Chunk, join_rows, whole_groups
from pgrfast.io.text.document import Document, Row, filled
from pgrfast.io.text.layout import named_column
from pgrfast.io.text.other_rows import without_other_rows
from pgrfast.io.text.packing import Markers, Packed, pack_all, pack_chunk
from pgrfast.io.text.scanning import RowFormat, scan

_IDS = ("alleleid", "markername", "cloneid")
_METADATA = re.compile(
    r"alleleid|markername|cloneid|clusterid|clustertempindex|(allele|trimmed)sequence\w*|snp"
    r"|variant|snpposition|callrate|oneratio\w*|freq(homref|homsnp|hets)|pic(ref|snp)?|avgpic"
    r"|avgcount(ref|snp)|repavg|(avg|stdev)readdepth|qpmr|rdepth|maf|reproducibility"
    r"|(chrom|chrompos\w*?|alncnt|alnevalue|strand)_.*"
)
_ALLELE_ID = re.compile(r"\d+\|F\|\d+-.*>")
_SUBSTITUTION = re.compile(r"\d+:([ACGT])>([ACGT])$")
_NOT_COUNTS = "If these are read counts, ask DArT for the report of scores."
_PAIRS = {"1/0": ("0", "0"), "1/1": ("0", "1"), "0/1": ("1", "1"), "0/0": ("0", GAP)}


@dataclass(frozen=True)
class _Report:
    header: Row
    lead: int  # the columns about markers
    body: list[list[str]]  # the first rows

    def column(self, *patterns: str) -> int | None:
        """The first column about markers that fits the first pattern that any fits."""
        names = list(map(_key, self.header.cells[: self.lead]))
        fits = (k for p in patterns for k, name in enumerate(names) if re.fullmatch(p, name))
        return next(fits, None)

    def first_values(self, *patterns: str) -> list[str]:
        column = self.column(*patterns)
        return [] if column is None else [cells[column] for cells in self.body]


def recognizes(document: Document) -> bool:
    return _find_header(document) is not None


def open_source(document: Document, options: ReadOptions) -> Source:
    report = _read_report(document, options)
    samples = filled(report.header.cells)[report.lead :]
    if not samples:
        raise file_error(document.path, "this DArT report has no samples.", report.header.line)
    is_two_row = _is_two_row(report)
    scheme = _TWO_ROW if is_two_row else _one_row_scheme(document, report, options)
    row_format = RowFormat(document.separator, report.lead, len(samples))
    chunks = scan(document, report.header.line + 1, row_format, options)

    def pack(chunk: Chunk) -> list[Packed]:
        chunk = join_rows(chunk, 2, text_row=1) if is_two_row else chunk
        return pack_chunk(document.path, chunk, scheme, _markers(report, chunk), samples)

    provenance = Provenance("dart", [document.path], scheme.name)
    named = report.column(*_IDS) or 0
    chunks = without_other_rows(chunks, provenance, named, [report.header.cells[named], *samples])
    if is_two_row:
        chunks = (_paired(document, report, chunk) for chunk in whole_groups(document, chunks, 2))
    return Source(samples, pack_all(pack, chunks, provenance, options.threads), provenance)


def check_plain_table(
    document: Document, id_heading: str, ids: Sequence[str], spellings: Sequence[str]
) -> None:
    """Refuse to guess at a report that has lost its headings, and so reads as a plain table."""
    has_dart_ids = bool(_ALLELE_ID.match(ids[0]))
    if has_dart_ids and any(_are_pairs(ids[:100], [])):
        problem = "the markers have the IDs of a two-row DArT report, but its headings are gone."
        raise file_error(document.path, f"{problem} Use the file as DArT sent it.")
    if (has_dart_ids or _key(id_heading) in ("alleleid", "cloneid")) and "2" in spellings:
        raise file_error(
            document.path,
            "the markers have DArT's IDs, so a heterozygote may be 2, as DArT has it, or 1. "
            "Say which with --coding dart or --coding dosage.",
        )


def _key(heading: str) -> str:
    return heading.casefold().replace(" ", "")


def _find_header(document: Document) -> Row | None:
    below_stars = False
    for row in document.rows:
        names = set(map(_key, row.cells[:100]))
        n_known = sum(bool(_METADATA.fullmatch(name)) for name in names)
        # Other tables have a MarkerName, and clonal crops a CloneID.
        is_own = "alleleid" in names or n_known > (2 if "cloneid" in names else 3)
        if not names.isdisjoint(_IDS) and (below_stars or is_own):
            return row
        below_stars = row.cells[0] == "*"
    return None


def _read_report(document: Document, options: ReadOptions) -> _Report:
    header = _find_header(document)
    if header is None:
        problem = "no row has DArT's headings (AlleleID, CloneID or MarkerName)."
        raise file_error(document.path, f"{problem} Leave out --format.")
    stars = [row.cells for row in document.rows if row.line < header.line and row.cells[0] == "*"]
    known = {k for k, name in enumerate(header.cells) if _METADATA.fullmatch(_key(name))}
    # Stars can be missing, so the samples start after the last one.
    last_stars = (max(k for k, cell in enumerate(cells) if cell == "*") for cells in stars)
    lead = 1 + min(last_stars, default=max(known))
    while lead in known:
        lead += 1
    if options.first_call_column is not None:
        lead = named_column(document, header.cells, options.first_call_column)
    rows = (row.cells for row in document.rows if row.line > header.line)
    report = _Report(header, lead, [cells for cells in rows if len(cells) > lead])
    if any(re.search(r"\|(Ref|Alt)(Match)?(_\d+)?$", name) for name in report.first_values(*_IDS)):
        problem = "this is a DArTag MADC report, which holds read counts and no calls."
        raise file_error(document.path, f"{problem} Call the genotypes first.", header.line)
    return report


def _are_pairs(ids: Sequence[str], snps: Sequence[str]) -> list[bool]:
    """For each two rows, whether they are a SNP's reference row and then its other allele's."""
    clones = [name.partition("|")[0] if "|" in name else "" for name in ids]
    if any(snps[1::2]) and not all(snps):
        fits = [
            not first and bool(second) for first, second in zip(snps[::2], snps[1::2], strict=False)
        ]
    else:  # the second ID has the substitution twice
        changes = [name.count(">") for name in ids]
        fits = [pair == (1, 2) for pair in zip(changes[::2], changes[1::2], strict=False)]
    return [fit and clones[2 * k] == clones[2 * k + 1] for k, fit in enumerate(fits)]


def _is_two_row(report: _Report) -> bool:
    """One pair is enough, so that a damaged report is refused and not read as one-row."""
    ids, snps = report.first_values(*_IDS), report.first_values("snp", "variant")
    fits = _are_pairs(ids, snps) + _are_pairs(ids[1:], snps[1:])
    return any(fits) if "|" in "".join(ids) else 4 * sum(fits) > len(fits)


def _paired(document: Document, report: _Report, chunk: Chunk) -> Chunk:
    snp = report.column("snp", "variant")
    fits = _are_pairs(chunk.text[report.column(*_IDS) or 0], [] if snp is None else chunk.text[snp])
    if not all(fits):
        problem = (
            "this row and the next are not the two alleles of one SNP. A two-row report must not "
            "be sorted or filtered row by row: use the file as DArT sent it."
        )
        raise file_error(document.path, problem, int(chunk.lines[2 * fits.index(False)]))
    return chunk


def _read_pair(cell: str) -> calls.Call | None:
    scores = [calls.plain(part) for part in cell.split("/")]
    if all(score in ("0", "1") for score in scores):
        return _PAIRS["/".join(scores)]
    if all(score in ("0", "1") or score in calls.NO_CALL for score in scores):
        return () if calls.NO_CALL.issuperset(scores) else ("0", GAP)
    return None


_TWO_ROW = Scheme("two-row SNP scores", _read_pair, ("0", "1"), remedy=_NOT_COUNTS)


def _one_row_scheme(document: Document, report: _Report, options: ReadOptions) -> Scheme:
    has_snps = report.column("snp|variant|snpposition|oneratioref|freqhets|repavg") is not None
    if not has_snps and ">" not in "".join(report.first_values(*_IDS)):
        remedy = f"{_NOT_COUNTS} A SNP report needs its SNP column."
        return replace(calls.bands(), name="SilicoDArT bands", remedy=remedy)
    if options.coding == "dosage":
        return calls.dosage((0, 1, 2))
    scheme = replace(calls.dosage((0, 2, 1)), name="one-row SNP scores", remedy=_NOT_COUNTS)
    if options.coding == "dart":
        return scheme
    cells = {cell for row in report.body for cell in row[report.lead :]}
    is_contradicted = _ones_fit_heterozygotes(report)
    if "NA" in cells or (is_contradicted and "-" not in cells):
        raise file_error(
            document.path,
            "this looks like a DArT report that another program has rewritten, so a heterozygote "
            "may be 2, as DArT has it, or 1. Say which with --coding dart or --coding dosage.",
        )
    if is_contradicted:
        progress.note(
            f"{document.path}: FreqHets suggests that 1 is the heterozygote, not 2 as DArT has "
            "it. If the calls were recoded, add --coding dosage."
        )
    return scheme


def _ones_fit_heterozygotes(report: _Report) -> bool:
    """Whether FreqHets is much nearer to the share of 1s than to that of 2s."""
    gaps = {"1": 0.0, "2": 0.0}
    for stated, row in zip(report.first_values("freqhets"), report.body, strict=False):
        scores = [cell for cell in row[report.lead :] if cell in ("0", "1", "2")]
        if scores and (share := calls.number(stated)) is not None:
            for score in gaps:
                gaps[score] += abs(scores.count(score) / len(scores) - share)
    return 3 * gaps["1"] < gaps["2"]


def _markers(report: _Report, chunk: Chunk) -> Markers:
    def values(*patterns: str) -> list[str] | None:
        column = report.column(*patterns)
        return None if column is None else chunk.text[column]

    ids = values(*_IDS) or chunk.text[0]
    changes = map(_SUBSTITUTION.search, values("snp", "variant") or ids)
    alleles = [f"{change[1]}/{change[2]}" if change else "" for change in changes]
    chromosomes, positions = values("chrom_.*"), values("chrompossnp_.*")
    # ChromPos locates the tag, which several SNPs may share, so it is no marker's position.
    if chromosomes and positions:
        positions = [at if name else "" for name, at in zip(chromosomes, positions, strict=True)]
    return Markers(ids, chromosomes, positions, alleles)
