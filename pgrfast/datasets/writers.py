"""Write genotypes in the formats that other programs read, for the demo and for comparisons."""

from pathlib import Path

import numpy as np

from pgrfast.coding import DIPLOID
from pgrfast.errors import InputError
from pgrfast.genotypes import Genotypes
from pgrfast.output import PathLike
from pgrfast.sites import UNKNOWN, Sites

_BED_PAIR_OF_CODE = np.array([0b01, 0b11, 0b10, 0b00], np.uint8)


def write_bed(genotypes: Genotypes, path: PathLike) -> None:
    """Write diploid biallelic genotypes as a PLINK .bed, with its .bim and .fam."""
    if set(genotypes.backing.codings) - {DIPLOID}:
        raise InputError("A PLINK .bed holds only diploid biallelic markers.")
    bed = Path(path)
    fam = "".join(f"0\t{sample}\t0\t0\t0\t-9\n" for sample in genotypes.samples)
    bed.with_suffix(".fam").write_text(fam, "utf-8")
    with bed.open("wb") as calls, bed.with_suffix(".bim").open("wb") as bim:
        calls.write(b"\x6c\x1b\x01")
        for part in genotypes.block_ranges():
            pairs = _BED_PAIR_OF_CODE.take(genotypes.calls(part).to_codes())
            pairs = np.pad(pairs, ((0, 0), (0, -len(genotypes) % 4)))
            words = pairs.view("<u4")
            calls.write((words | words >> 6 | words >> 12 | words >> 18).astype(np.uint8).data)
            for chromosome, position, name, reference, other in _site_rows(genotypes, part):
                bim.write(f"{chromosome}\t{name}\t0\t{position}\t{other}\t{reference}\n".encode())


def write_vcf(genotypes: Genotypes, path: PathLike) -> None:
    """Write genotypes of any kind as an uncompressed VCF with GT only."""
    chromosomes = dict.fromkeys(_chromosome(name) for name in genotypes.sites.chromosomes)
    header = [
        "##fileformat=VCFv4.2",
        *(f"##contig=<ID={name}>" for name in chromosomes),
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
        "\t".join(["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *genotypes.samples]),
    ]
    cells = [
        np.array(
            [b"\t" + b"/".join([b"."] * len(coding.genotypes[0]))]
            + [b"\t" + "/".join(map(str, genotype)).encode() for genotype in coding.genotypes]
        )
        for coding in genotypes.backing.codings
    ]
    with Path(path).open("wb") as file:
        file.write("\n".join([*header, ""]).encode())
        for part in genotypes.block_ranges():
            calls = genotypes.calls(part)
            rows = zip(_site_rows(genotypes, part), calls.coding_ids, calls.to_codes(), strict=True)
            for site, coding_id, codes in rows:
                file.write("\t".join([*site, ".\tPASS\t.\tGT"]).encode())
                file.write(cells[coding_id].take(codes).tobytes().replace(b"\0", b"") + b"\n")


def _site_rows(genotypes: Genotypes, part: slice) -> list[tuple[str, str, str, str, str]]:
    """CHROM, POS, ID, REF and ALT, with stand-ins for what is unknown."""
    sites: Sites = genotypes.sites[part]
    codings = genotypes.backing.codings
    n_alleles = [max(2, coding.alleles[-1] + 1) for coding in codings]
    columns = (sites.chromosomes, sites.positions.tolist(), sites.names, sites.alleles)
    rows = []
    for index, (chromosome, position, name, alleles) in enumerate(zip(*columns, strict=True)):
        marker = part.start + index
        if alleles[0] == UNKNOWN:
            count = n_alleles[genotypes.backing.coding_ids[marker]]
            alleles = ("A", *("G" + "T" * k for k in range(count - 1)))
        position = marker + 1 if position < 0 else position
        others = ",".join(alleles[1:]) or UNKNOWN
        rows.append((_chromosome(chromosome), str(position), name, alleles[0], others))
    return rows


def _chromosome(name: str) -> str:
    return "1" if name == UNKNOWN else name
