"""What the codes of a marker mean."""

from dataclasses import dataclass
from functools import cache
from typing import Self

from pgrfast.errors import LimitError

Genotype = tuple[int, ...]  # allele indices in rising order, one per chromosome copy; 0 is REF

MAX_PLOIDY = 254
MAX_GENOTYPES = 65_535  # per marker, so that a code fits 16 bits

_BANDS_TEXT = "absent present"


@dataclass(frozen=True)
class Coding:
    """The distinct genotypes of a marker. Code k is `genotypes[k - 1]`, and code 0 is missing.

    >>> Coding.biallelic(4).genotypes[1], Coding.biallelic(4).n_planes
    ((0, 0, 0, 1), 3)
    """

    genotypes: tuple[Genotype, ...]
    dominant: bool = False

    def __post_init__(self) -> None:
        if len(self.genotypes) > MAX_GENOTYPES:
            raise LimitError(f"A marker may have at most {MAX_GENOTYPES:,} different genotypes.")
        if max(map(len, self.genotypes)) > MAX_PLOIDY:
            raise LimitError(f"A call may have at most {MAX_PLOIDY} alleles.")

    @staticmethod
    @cache
    def biallelic(ploidy: int) -> "Coding":
        """The coding in which a code is the dosage plus one."""
        return Coding(tuple((0,) * (ploidy - k) + (1,) * k for k in range(ploidy + 1)))

    @classmethod
    def parse(cls, text: str) -> Self:
        """The inverse of `str`."""
        if text == _BANDS_TEXT:
            return cls(((0,), (1,)), dominant=True)
        return cls(tuple(tuple(map(int, call.split("/"))) for call in text.split()))

    def __str__(self) -> str:
        if self.dominant:
            return _BANDS_TEXT
        return " ".join("/".join(map(str, genotype)) for genotype in self.genotypes)

    @property
    def n_planes(self) -> int:
        """The bits that a call takes."""
        return len(self.genotypes).bit_length()

    @property
    def dosages(self) -> list[int]:
        """The copies of non-reference alleles in each genotype."""
        return [len(genotype) - genotype.count(0) for genotype in self.genotypes]

    @property
    def alleles(self) -> list[int]:
        return sorted({allele for genotype in self.genotypes for allele in genotype})


DIPLOID = Coding.biallelic(2)
BANDS = Coding.parse(_BANDS_TEXT)
