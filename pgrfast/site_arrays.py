"""The places and alleles of sites as arrays, with no Python object for each marker."""

import re
from functools import lru_cache
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from pgrfast.alleles import Alleles
from pgrfast.sites import Sites

Key = TypeVar("Key", np.int64, np.uint64)

_POSITION_DIGITS = 11
_POSITION_BITS = 37  # enough for those digits
_WORD = 8
_MASKS = np.array([(1 << 8 * size) - 1 for size in range(_WORD + 1)], np.uint64)


class SiteArrays:
    """Reads the columns of `Sites` in NumPy, since merging may go through a billion records."""

    def __init__(self, sites: Sites) -> None:
        self._sites = sites
        self._bytes = np.frombuffer(sites.text + bytes(_POSITION_DIGITS), np.uint8)
        separators = (self._bytes == ord("\t")) | (self._bytes == ord("\n"))
        self._ends = np.flatnonzero(separators).reshape(-1, 5)  # of each marker's columns

    def places(self, chromosomes: dict[str, int]) -> NDArray[np.int64]:
        """A chromosome's number above the position, or 0 where there is no position.

        `chromosomes` numbers the names, and gains those that are new.

        >>> sites = Sites.from_columns("abc", ["Chr01", "1", "1"], [7, 7, 0])
        >>> SiteArrays(sites).places({}).tolist()
        [7, 7, 0]
        """
        starts, sizes = self._ends[:, 0] + 1, self._ends[:, 1] - self._ends[:, 0] - 1
        positions, is_number = np.zeros(len(starts), np.int64), sizes <= _POSITION_DIGITS
        for place in range(min(sizes.max(initial=0), _POSITION_DIGITS)):
            digits, is_inside = self._bytes[starts + place] - np.uint8(ord("0")), place < sizes
            is_number &= (digits < 10) | ~is_inside
            positions = np.where(is_inside, 10 * positions + digits, positions)
        numbers = [chromosomes.setdefault(_plain(name), len(chromosomes)) for name in self._names()]
        places = np.array(numbers, np.int64) << _POSITION_BITS | positions
        return np.where(is_number & (positions > 0), places, 0)

    def alleles(self) -> tuple[NDArray[np.intp], list[Alleles]]:
        """For each marker an index into the list of the distinct tuples of alleles."""
        starts, ends = self._ends[:, 2] + 1, self._ends[:, 4]
        # REF and ALT mostly fit one word, which is then their key. Longer ones get a number above
        # a zero byte, with which no text starts.
        words = np.ndarray(len(self._sites.text), "<u8", self._bytes, strides=(1,))
        keys = words[starts] & _MASKS[np.minimum(ends - starts, _WORD)]
        long = np.flatnonzero(ends - starts > _WORD)
        texts = map(self._sites.text.__getitem__, map(slice, starts[long], ends[long]))
        numbers: dict[bytes, int] = {}
        keys[long] = [numbers.setdefault(text, len(numbers)) << 8 for text in texts]
        distinct = sorted_distinct(keys)
        ids = distinct.searchsorted(keys)
        examples = np.empty(len(distinct), np.intp)
        examples[ids] = np.arange(len(ids))
        return ids, self._sites[examples].alleles

    def _names(self) -> list[str]:
        """Each marker's chromosome, or just one if all have the same."""
        text = self._sites.text
        first = text[: text.find(b"\t") + 1]
        if text.count(b"\n" + first) == len(self._ends) - 1:
            return self._sites[:1].chromosomes
        return self._sites.chromosomes


def sorted_distinct(keys: NDArray[Key]) -> NDArray[Key]:
    """`np.unique` by sorting, which is several times as fast as its hash table."""
    keys = np.sort(keys)
    return np.concatenate([keys[:1], keys[1:][keys[1:] != keys[:-1]]])


@lru_cache(maxsize=1 << 17)
def _plain(chromosome: str) -> str:
    """What "Chr01", "chr1" and "1" have in common."""
    return re.sub(r"^(?:chromosome|chrom|chr)?[_ ]?0*(?=.)", "", chromosome.casefold())
