"""The column headings that say a column of a plain table holds something other than calls."""

import re

_HEADINGS = {
    "marker": "marker markers markername markerid snp snps snpid snpname rs rsid locus loci "
    "locusname locusid variant variantid probe probeid probesetid site",
    "sample": "sample samples sampleid samplename accession accessions accessionid accessionnumber "
    "accenumb ind indiv individual individuals individualid indid iid taxa line lines lineid gid "
    "cultivar variety clone entry plant specimen genotype genotypes germplasm strain",
    "id": "id ids name names code",
    "chrom": "chrom chr chromosome contig scaffold lg linkagegroup",
    "pos": "pos position bp posbp positionbp physicalposition physpos",
    "ref": "ref refallele reference referenceallele allele1 allelea major majorallele",
    "alt": "alt altallele alternate alternative alternateallele allele2 alleleb minor minorallele",
    "alleles": "alleles allele",
    "marker fact": "cm poscm positioncm strand maf qual filter info format counted "
    "assembly center protlsid assaylsid panellsid panel qccode",
    "species": "species taxon",
    "group": "group groups pop population populations subpop subpopulation label class cluster",
    "sample fact": "sex family fid genus subspecies country origin region location locality "
    "latitude longitude lat lon long year plate well ploidy phenotype pheno trait status y target",
    "fact": "index no nr row unnamed0 callrate missing total count note notes comment comments "
    "remarks",
}
_ROLE = {heading: role for role, headings in _HEADINGS.items() for heading in headings.split()}

NAMING = frozenset({"marker", "sample", "id"})
ABOUT_MARKERS = frozenset({"chrom", "pos", "ref", "alt", "alleles", "marker fact"})
ABOUT_SAMPLES = frozenset({"species", "group", "sample fact"})


def role(heading: str) -> str | None:
    """Say what a heading such as `#CHROM` or `Sample ID` announces, if anything."""
    return _ROLE.get(re.sub(r"[\W_]+", "", heading).casefold())


def fold(name: str) -> str:
    """Reduce an ID to what must agree for it to count as a known sample."""
    return "".join(name.split()).casefold()
