"""What the headings of users' tables announce, in passports and in genotype tables alike.

The lists hold headings as `plain` spells them, the best first. They come from MCPD, BrAPI, Darwin
Core, GRIN-Global, Genesys, PLINK, genotyping providers and plain words of several languages.
"""

import re
import unicodedata
from functools import lru_cache


def _names(words: str) -> tuple[str, ...]:
    return tuple(words.split())


ID = _names(
    "sample sampleid samplename samples iid accenumb accessionnumber accessionnumb accessionno "
    "accessionid accession accessions accno accid id ids individual individualid individuals ind "
    "indiv indid subjectid genotypeid germplasmid nationalid catalognumber specimen specimenid "
    "plantid entry plant lineid line genotype name accename accessionname germplasmname puid "
    "germplasmpui doi taxa akzession probe muestra accesion echantillon campione amostra monster"
)
GENUS = _names(
    "genus genusname taxonomygenus gattung genre genero genere geslacht rodzaj rod род 属名"
)
_SPECIES = _names("species taxonomyspecies especie espece specie soort art gatunek druh вид 种名")
SPECIES = ("specificepithet", "speciesepithet", "epithet", *_SPECIES)
SUBTAXA = _names("subtaxa subtaxon taxonomysubtaxa subspecies infraspecificepithet")
TAXON = (
    _names(
        "species speciesname taxon taxonname scientificname botanicalname latinname fulltaxa "
        "taxonomy genusspecies binomial organism"
    )
    + _SPECIES[1:]
)
GROUP = _names("class group groups population populations pop subpopulation subpop cluster")
TRAIT = _names("trait phenotype pheno pheno1")

# Where a heading has two roles, the later counts.
_HEADINGS = {
    "sample": ID + _names("lines gid cultivar variety clone genotypes germplasm strain"),
    "marker": _names(
        "marker markers markername markerid snp snps snpid snpname rs rsid locus loci locusname "
        "locusid variant variantid probe probeid probesetid site"
    ),
    "id": _names("id ids name names code"),
    "chrom": _names(
        "chrom chr chrid chromosome chromosom cromosoma contig scaffold lg linkagegroup"
    ),
    "pos": _names("pos position bp posbp positionbp physicalposition physpos"),
    "ref": _names("ref refallele reference referenceallele allele1 allelea major majorallele"),
    "alt": _names(
        "alt altallele alternate alternative alternateallele allele2 alleleb minor minorallele"
    ),
    "alleles": _names("alleles allele"),
    "marker fact": _names(
        "cm poscm positioncm strand maf qual filter info format counted assembly center protlsid "
        "assaylsid panellsid panel qccode"
    ),
    "species": TAXON,
    "group": (*GROUP, "label"),
    "sample fact": GENUS
    + SUBTAXA
    + TRAIT
    + _names(
        "sex family fid pat mat country origin region location locality latitude longitude lat "
        "lon long year plate well ploidy status y target rep replicate race breed batch block "
        "generation"
    ),
    "fact": _names(
        "index no nr row unnamed0 callrate missing total count note notes comment comments remarks "
        "qc quality frequency heterozygosity"
    ),
}
_ROLE = {heading: role for role, headings in _HEADINGS.items() for heading in headings}
_CHROMOSOME = re.compile(r"chrom(osome)?[\W_]+[a-z]+\d?\W*", re.IGNORECASE)  # "Chromosome (v2)"

NAMING = frozenset({"marker", "sample", "id"})
ABOUT_MARKERS = frozenset({"chrom", "pos", "ref", "alt", "alleles", "marker fact"})
ABOUT_SAMPLES = frozenset({"species", "group", "sample fact"})


@lru_cache(maxsize=4096)
def plain(heading: str) -> str:
    """Return a heading without case, accents, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", heading)).casefold()


def role(heading: str) -> str | None:
    """Say what a heading of a genotype table announces, if anything.

    >>> role("#CHROM"), role("Sample ID"), role("snp_17")
    ('chrom', 'sample', None)
    """
    return _ROLE.get(plain(heading)) or ("chrom" if _CHROMOSOME.fullmatch(heading) else None)


def mentions_a_fact(heading: str) -> bool:
    """Whether one of a heading's several words announces something other than names.

    >>> mentions_a_fact("Ploidy level"), mentions_a_fact("Line B")
    (True, False)
    """
    words = re.findall(r"[^\W_]+", heading)
    return len(words) > 1 and any(role(word) not in (None, *NAMING) for word in words if word[1:])
