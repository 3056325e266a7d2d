from typing import Any

import numpy as np
from numpy.typing import NDArray

_Bytes = NDArray[np.uint8]
_Offsets = NDArray[np.int64]

def pack_codes(codes: _Bytes, first_plane: _Offsets, low_bit: int, planes: _Bytes) -> None: ...
def unpack_codes(planes: _Bytes, n_columns: int, first_plane: _Offsets, low_bit: int) -> _Bytes: ...
def dosage_to_codes(dosage: NDArray[Any]) -> tuple[_Bytes, int]: ...
def look_up(
    codes: NDArray[np.unsignedinteger[Any]],
    values: NDArray[np.float32],
    starts: _Offsets,
    out: NDArray[np.float32],
) -> None: ...
