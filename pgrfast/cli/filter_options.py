"""Marker and sample selection. Each option is the keyword of `pgrfast.read` of the same name."""

import click


def _count(flag: str, least: int, description: str) -> click.Option:
    return click.Option([flag], type=click.IntRange(min=least), metavar="N", help=description)


def _share(flag: str, most: float, description: str) -> click.Option:
    return click.Option([flag], type=click.FloatRange(0, most), metavar="SHARE", help=description)


# In the order in which they apply.
FILTER_OPTIONS = [
    _count("--min-depth", 0, "Make calls with fewer reads missing (VCF and BCF)."),
    click.Option(["--snps-only"], is_flag=True, help="Drop indels and other markers but SNPs."),
    _count("--min-sample-reads", 0, "Drop samples with fewer reads in all (VCF and BCF)."),
    _share("--min-sample-call-rate", 1, "Drop samples called at a smaller share of markers."),
    click.Option(
        ["--drop-heterozygous"],
        is_flag=True,
        help="Drop markers with a heterozygous call, which dominant data cannot have.",
    ),
    _share("--min-call-rate", 1, "Drop markers called in a smaller share of samples."),
    _share("--min-maf", 0.5, "Drop markers with a lower minor allele frequency."),
    _count("--thin", 1, "Keep this many markers, chosen at random by --seed."),
]
