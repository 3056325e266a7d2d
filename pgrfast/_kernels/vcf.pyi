import numpy as np
from numpy.typing import NDArray

class ParsedLines:
    """With a `fault` (cause, line, sample, what was found), only `n_lines` is set besides."""

    fault: tuple[str, bytes, int, int] | None
    planes: NDArray[np.uint8]
    sites: bytes
    coding_ids: NDArray[np.int32]
    codings: list[tuple[tuple[int, ...], ...]]
    reads: NDArray[np.int64] | None
    n_lines: int
    n_comments: int
    n_without_gt: int
    n_with_depth: int
    n_half_calls: int
    n_shallow_calls: int

def parse_lines(
    text: memoryview | bytes, n_samples: int, header: bytes, min_depth: int, count_reads: bool
) -> ParsedLines: ...
