import numpy as np
from numpy.typing import NDArray

MAX_SPELLINGS: int

class Tokenized:
    tokens: NDArray[np.uint16]
    lines: NDArray[np.int64]
    text: bytes
    spellings: list[bytes]
    n_lines: int
    bad_fields: int | None
    too_varied: bool
    def __init__(
        self, data: bytes | memoryview, separator: str, lead: int, n_cells: int, trail: int
    ) -> None: ...

def mark_tokens(
    tokens: NDArray[np.uint16], by_column: bool, n_tokens: int
) -> NDArray[np.uint8]: ...
def translate_tokens(
    tokens: NDArray[np.uint16],
    by_column: bool,
    tables: NDArray[np.uint16],
    table_of: NDArray[np.int32],
) -> NDArray[np.uint16]: ...
def take_spans(text: bytes, starts: NDArray[np.int64], ends: NDArray[np.int64]) -> bytes: ...
