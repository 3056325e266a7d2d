"""The headings under which passport and trait tables keep IDs and labels, best first."""

import re
import unicodedata
from collections.abc import Sequence


def _names(words: str) -> tuple[str, ...]:
    return tuple(words.split())


# MCPD, BrAPI, Darwin Core, GRIN-Global, PLINK and plain words, without case or punctuation.
ID = _names(
    "sample sampleid samplename samples iid accenumb accessionnumber accessionnumb "
    "accessionno accessionid accession accessions accno accid id ids individual individualid "
    "ind indiv genotypeid germplasmid nationalid catalognumber specimen specimenid plantid "
    "entry plant lineid line genotype name accename accessionname germplasmname puid "
    "germplasmpui doi taxa akzession probe muestra accesion echantillon campione amostra "
    "monster"
)
GENUS = ("genus", "genusname", "gattung")
SPECIES = ("species", "specificepithet", "speciesepithet", "epithet", "art")
SUBTAXA = ("subtaxa", "subtaxon", "subspecies", "infraspecificepithet")
TAXON = _names(
    "species speciesname taxon taxonname scientificname botanicalname latinname fulltaxa "
    "taxonomy genusspecies binomial organism especie espece specie soort art"
)
_GROUP = _names("class group population pop subpopulation subpop cluster taxa")
_TRAIT = ("trait", "phenotype", "pheno", "pheno1")
LABEL = ("label", "labels", *TAXON, *_GROUP, *_TRAIT)
TRAIT = (*_TRAIT, "label", "labels", "class")


def plain(heading: str) -> str:
    """Return a heading without case, accents, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", heading)).casefold()


def find(header: Sequence[str], names: Sequence[str]) -> list[int]:
    """Return the columns headed by the first of the names that the header holds."""
    headings = [plain(heading) for heading in header]
    best = next((name for name in names if name in headings), None)
    return [column for column, heading in enumerate(headings) if heading == best]


def id_rank(heading: str) -> int:
    """Rank a heading as that of the IDs; lower is likelier, and above ``len(ID)`` is no sign."""
    name = plain(heading)
    if name in ID:
        return ID.index(name)
    return len(ID) if re.search(r"(?:ID|[\W_][Ii]d)$", heading.strip()) else len(ID) + 1


def header_score(row: Sequence[str], asked: Sequence[str]) -> int:
    """Count the signs that a row is a header; the headings that the user named weigh most."""
    names = {plain(cell) for cell in row} - {""}
    if len(row) < 2 or len(names) < min(2, len(row) - 1):
        return 0
    known = sum(not names.isdisjoint(kind) for kind in (ID, LABEL, GENUS))
    if known < 2 and len(names) < 2 and row[0].strip():
        return 0  # a one-word title, padded by a spreadsheet
    return known + 4 * sum(plain(name) in names for name in asked if not name.isdigit())
