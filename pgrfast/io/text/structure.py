"""STRUCTURE: numbered alleles, in a row per chromosome copy or in adjacent columns.

The file does not describe itself. Its `mainparams` does, or a row of marker names, or the options.
"""

import re
from dataclasses import dataclass, replace
from itertools import groupby

from pgrfast.blocks import Provenance, Source
from pgrfast.errors import file_error
from pgrfast.io.decoding import read_lines
from pgrfast.io.headings import role
from pgrfast.io.options import ReadOptions
from pgrfast.io.text import calls
from pgrfast.io.text.allele_groups import group_size, join_allele_rows
from pgrfast.io.text.chunks import join_columns
from pgrfast.io.text.document import Document, Row, filled
from pgrfast.io.text.inference import allele_scheme
from pgrfast.io.text.packing import Markers, pack_spool
from pgrfast.io.text.scanning import RowFormat, scan
from pgrfast.io.text.spool import Spool

_SUFFIXES = (".str", ".stru", ".structure", ".ustr")
_LEADING = ("LABEL", "POPDATA", "POPFLAG", "LOCDATA", "PHENOTYPE", "EXTRACOLS")
_MOST_LEADING = 12
_INTEGER = re.compile(r"-?\d+")


@dataclass(frozen=True)
class _Top:
    """The first rows: those about markers, which are shorter, and then those of samples."""

    above: list[list[str]]
    body: list[Row]

    @property
    def width(self) -> int:
        return len(self.body[0].cells)

    @property
    def rows_per_sample(self) -> int:
        """The length of the runs of one label, or 1 if most labels stand alone."""
        runs = [len(list(run)) for _, run in groupby(row.cells[0] for row in self.body)]
        return max(sorted(set(runs), reverse=True), key=(runs[:-1] or runs).count)


def recognizes(document: Document) -> bool:
    top = _read_top(document)
    if top is None:
        return False
    if document.has_suffix(*_SUFFIXES):
        return True
    if top.above and document.words and not role(top.body[0].name):
        n_names = len(top.above[0])  # of loci that take two columns each
        if n_names > 2 and 0 < top.width - 2 * n_names <= len(_LEADING):
            return True
    # A dosage table that lists its samples twice has repeated IDs, not a second chromosome.
    values = {cell for row in top.body for cell in row.cells[top.width // 2 :]}
    is_dosage = values >= {"0", "1", "2"} and all(int(value) <= 2 for value in values)
    labels = [label for label, _ in groupby(row.cells[0] for row in top.body)]
    is_paired = 1 < top.rows_per_sample <= calls.MAX_PLOIDY and len(set(labels)) == len(labels)
    is_about_markers = any(role(name) in ("chrom", "pos") for row in top.above for name in row[:9])
    return is_paired and not is_about_markers and not (is_dosage and top.above)


def open_source(document: Document, options: ReadOptions) -> Source:
    top = _read_top(document)
    if top is None:
        problem = "a STRUCTURE file has rows of a label and whole numbers, and this has none."
        raise file_error(document.path, f"{problem} Leave out --format.")
    settings = _read_mainparams(document)
    if "MISSING" in settings and not options.missing_codes:
        options = replace(options, missing_codes=(str(settings["MISSING"]),))
    in_one_row = bool(settings.get("ONEROWPERIND", top.rows_per_sample == 1))
    ploidy = options.ploidy or settings.get("PLOIDY") or (2 if in_one_row else top.rows_per_sample)
    per_locus = ploidy if in_one_row else 1
    lead = _leading_columns(document, top, settings, per_locus, options)

    row_format = RowFormat(document.separator, lead, top.width - lead)
    chunks = scan(document, top.body[0].line, row_format, options)
    if in_one_row:
        spool = Spool(document, join_columns(chunks, ploidy, options.threads))
    else:
        spool = Spool(document, join_allele_rows(document, chunks, ploidy, 0 if lead else None))
    loci = _locus_names(top, spool.n_columns)
    provenance = Provenance("structure", [document.path])
    scheme = _scheme(spool, top, settings, replace(options, ploidy=ploidy))
    blocks = pack_spool(
        spool, scheme, Markers(loci), provenance, options.threads, loci, by_column=True
    )

    labelled = bool(settings.get("LABEL", 1) and lead)
    samples = spool.text[0] if labelled else [str(k + 1) for k in range(spool.n_rows)]
    has_groups = settings.get("POPDATA", 1) and lead > labelled
    return Source(samples, blocks, provenance, spool.text[labelled] if has_groups else None)


def _read_top(document: Document) -> _Top | None:
    rows = [Row(row.line, list(filled(row.cells))) for row in document.rows]
    rows = [row for row in rows if not row.cells[0].startswith("#")]
    width = max((len(row.cells) for row in rows[-3:]), default=0)

    def is_sample(cells: list[str]) -> bool:
        some = cells[max(1, width // 2) :][:100]
        return len(cells) == width > 1 and bool(cells[0]) and all(map(_INTEGER.fullmatch, some))

    start = next((k for k, row in enumerate(rows[:5]) if is_sample(row.cells)), None)
    if start is None:
        return None
    body = [row for row in rows[start:] if len(row.cells) == width]
    if not all(_INTEGER.fullmatch(cell) for row in body for cell in row.cells[width // 2 :]):
        return None
    return _Top([list(filter(None, row.cells)) for row in rows[:start]], body)


def _read_mainparams(document: Document) -> dict[str, int]:
    """The settings beside the file, unless they say that they are for another."""
    for name in ("mainparams", "mainparams.txt"):
        if (path := document.path.with_name(name)).is_file():
            text = "\n".join(read_lines(path))
            defined = dict(re.findall(r"(?m)^\s*#define\s+(\w+)\s+(\S+)", text))
            infile = re.split(r"[/\\]", defined.get("INFILE", "infile"))[-1]
            is_other = infile != document.path.name and path.with_name(infile or ".x").exists()
            if defined.get("PHASEINFO", "0") != "0" and not is_other:
                raise file_error(path, "rows of phase are not read. Take them out of the file.")
            numbers = {key: int(n) for key, n in defined.items() if _INTEGER.fullmatch(n)}
            return {} if is_other else numbers
    return {}


def _leading_columns(
    document: Document, top: _Top, settings: dict[str, int], per_locus: int, options: ReadOptions
) -> int:
    names = top.above[0] if top.above else []
    if options.first_call_column is not None:
        given = str(options.first_call_column)
        lead = names.index(given) if given in names and len(names) == top.width else -1
        lead = int(given) - 1 if given.isdecimal() else lead
    elif settings.keys() & _LEADING:
        lead = sum(settings.get(key, 0) for key in _LEADING)
    elif len(names) == top.width:
        lead = next((k for k, name in enumerate(names) if k and not role(name)), -1)
    elif names:
        named_twice = group_size(names) == per_locus
        lead = top.width - len(names) * (1 if named_twice else per_locus)
    elif blank := [
        k for k in range(_MOST_LEADING) if all(r.cells[k : k + 1] == [""] for r in top.body)
    ]:
        lead = blank[-1] + 1  # ipyrad leaves the optional columns empty
    else:
        shown = " ".join(top.body[0].cells[:8])
        raise file_error(
            document.path,
            f"a STRUCTURE file does not say in which column the alleles start ({shown} ...). "
            "Give its number, from 1, with --first-call-column (first_call_column= in Python), "
            "or put the file's mainparams beside it.",
            top.body[0].line,
        )
    n_loci, rest = divmod(top.width - lead, per_locus)
    fits = not rest and 0 <= lead < top.width and settings.get("NUMLOCI", n_loci) == n_loci
    if not fits or (options.first_call_column is None and lead > _MOST_LEADING):
        raise file_error(
            document.path,
            f"its {top.width:,} columns do not fit {lead:,} leading ones and {per_locus} for each "
            "locus. Check --first-call-column, --ploidy and any mainparams beside it.",
            top.body[0].line,
        )
    return lead


def _locus_names(top: _Top, n_loci: int) -> list[str]:
    names = top.above[0] if top.above else []
    if len(names) == top.width:
        names = names[next(k for k, name in enumerate(names) if k and not role(name)) :]
    if not names or len(names) % n_loci or len(set(names)) < n_loci:
        return [""] * n_loci
    return names[:: len(names) // n_loci]


def _scheme(
    spool: Spool, top: _Top, settings: dict[str, int], options: ReadOptions
) -> calls.Scheme:
    recessive = [set(row) for row in top.above if len(set(row)) == 1 < len(row)]
    alleles = {name for cell in spool.spellings for name in cell.split("/")} - calls.NO_CALL
    if recessive and len(present := alleles - recessive[0]) == 1 and recessive[0] <= alleles:
        return _dominant(present.pop())
    if options.coding == "bands":
        if len(alleles) > 2:
            problem = f"has {len(alleles)} alleles, but bands have two. Leave out --coding."
            raise file_error(spool.path, problem)
        return _dominant(max(alleles, key=lambda name: (len(name), name), default="1"))
    return allele_scheme(spool, options)


def _dominant(present: str) -> calls.Scheme:
    def read(cell: str) -> calls.Call:
        alleles = set(cell.split("/")) - calls.NO_CALL
        return ("1" if present in alleles else "0",) if alleles else ()

    return replace(calls.bands(), name="dominant bands", read=read)
