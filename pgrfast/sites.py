"""Where markers are and what they are called."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pgrfast._kernels.cells import take_spans

UNKNOWN = "."

_FIELDS = 5
_SEPARATORS_TO_SPACES = str.maketrans("\t\n", "  ")


class Sites:
    """A line of UTF-8 per marker, with VCF's first five columns: CHROM, POS, ID, REF and ALT.

    Distances never look at them, so they stay as text until a column is asked for.

    >>> sites = Sites.from_columns(["m1", "."], ["1H", "2H"], [10, 20], [["A", "G"], ["C"]])
    >>> sites.ids, sites.alleles
    (('m1', '2H:20'), [('A', 'G'), ('C',)])
    """

    def __init__(self, text: bytes) -> None:
        self.text = text

    @classmethod
    def from_columns(
        cls,
        ids: Sequence[object],
        chromosomes: Sequence[object] | None = None,
        positions: Sequence[object] | None = None,
        alleles: Sequence[Sequence[str]] | None = None,
    ) -> Self:
        """`alleles` lists each marker's alleles by index, the reference first."""
        unknown = [UNKNOWN] * len(ids)
        columns = (
            unknown if chromosomes is None else _cleaned(chromosomes),
            unknown if positions is None else _cleaned(positions),
            _cleaned(ids),
            [f"{UNKNOWN}\t{UNKNOWN}"] * len(ids) if alleles is None else _allele_columns(alleles),
        )
        return cls("\n".join([*map("\t".join, zip(*columns, strict=True)), ""]).encode())

    @classmethod
    def unnamed(cls, count: int) -> Self:
        return cls(b".\t.\t.\t.\t.\n" * count)

    @classmethod
    def concatenate(cls, parts: Iterable["Sites"]) -> Self:
        return cls(b"".join(part.text for part in parts))

    def __len__(self) -> int:
        return len(self._line_starts) - 1

    def __getitem__(self, markers: slice | NDArray[np.integer]) -> "Sites":
        """A contiguous slice, or the markers at some indices."""
        starts = self._line_starts
        if isinstance(markers, slice):
            first, last, _ = markers.indices(len(self))
            return Sites(self.text[starts[first] : starts[last]])
        return Sites(take_spans(self.text, starts[markers], starts[markers + 1]))

    def __reduce__(self) -> tuple[type[Self], tuple[bytes]]:
        return type(self), (self.text,)

    @cached_property
    def ids(self) -> tuple[str, ...]:
        """Each marker's ID; without one, `chromosome:position`, or else its index."""
        rows = enumerate(zip(self.names, self.chromosomes, self._column(1), strict=True))
        return tuple(
            name if name != UNKNOWN else f"{chromosome}:{at}" if at != UNKNOWN else str(number)
            for number, (name, chromosome, at) in rows
        )

    @property
    def has_anonymous(self) -> bool:
        """Whether some marker has no chromosome, position or ID, and is known by index alone."""
        return self.text.startswith(b".\t.\t.\t") or b"\n.\t.\t.\t" in self.text

    def named(self) -> "Sites":
        """The sites with `ids` written in, so that anonymous markers keep theirs when selected."""
        if not self.has_anonymous:
            return self
        return self.from_columns(self.ids, self.chromosomes, self._column(1), self.alleles)

    @property
    def names(self) -> list[str]:
        """The ID column as the file had it."""
        return self._column(2)

    @property
    def chromosomes(self) -> list[str]:
        return self._column(0)

    @property
    def positions(self) -> NDArray[np.int64]:
        """-1 where a position is unknown or no whole number."""
        texts = self._column(1)
        return np.array([int(t) if t.isdecimal() and len(t) < 19 else -1 for t in texts], np.int64)

    @property
    def alleles(self) -> list[tuple[str, ...]]:
        """Each marker's alleles by index, the reference first."""
        return [
            (reference,) if others == UNKNOWN else (reference, *others.split(","))
            for reference, others in zip(self._column(3), self._column(4), strict=True)
        ]

    def _column(self, index: int) -> list[str]:
        return self._cells[index:-1:_FIELDS]

    @cached_property
    def _cells(self) -> list[str]:
        return self.text.decode(errors="backslashreplace").replace("\n", "\t").split("\t")

    @cached_property
    def _line_starts(self) -> NDArray[np.intp]:
        ends = np.flatnonzero(np.frombuffer(self.text, np.uint8) == ord("\n"))
        return np.concatenate([[0], ends + 1])


def _allele_columns(alleles: Sequence[Sequence[str]]) -> list[str]:
    """Each marker's REF and ALT. Many markers have the same, which are joined once."""

    @cache
    def joined(names: tuple[str, ...]) -> str:
        return "\t".join(_cleaned(["".join(names[:1]), ",".join(names[1:])]))

    return list(map(joined, map(tuple, alleles)))


def _cleaned(values: Iterable[object]) -> list[str]:
    texts = list(map(str, values))
    if not all(texts):
        texts = [text or UNKNOWN for text in texts]
    joined = "".join(texts)
    if "\t" in joined or "\n" in joined:
        return [text.translate(_SEPARATORS_TO_SPACES) for text in texts]
    return texts
