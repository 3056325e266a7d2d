"""Distance matrices as files. The suffix chooses the form to write; content tells it on reading.

npy        the numbers alone
h5         datasets `distances`, `samples` (the rows' names) and `columns`
tsv, csv   a header of column names, and a name before each row
phy        relaxed PHYLIP, square
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pgrfast import output, progress
from pgrfast.errors import InputError, file_error
from pgrfast.io import matrix_text, npy, stored
from pgrfast.io.streams import read_head
from pgrfast.parallel import ranges

SizeCheck = Callable[[int, int], None]

_HDF5_FORMAT = "pgrfast distances"
# Square chunks make writing a tile, or its mirror image, as quick as writing whole rows.
_CHUNK_SIDE = 256
_FORM_OF_SUFFIX = {
    ".npy": "npy",
    ".h5": "h5",
    ".hdf5": "h5",
    ".tsv": "tsv",
    ".csv": "csv",
    ".phy": "phy",
    ".phylip": "phy",
}


class Matrix(NamedTuple):
    """A square matrix from a file, with the names of its samples if the file has them."""

    distances: NDArray[np.floating]
    names: list[str] | None


def form_to_write(path: output.PathLike) -> str:
    """The form that a file's suffix asks for. Call it before the long work, to fail early."""
    if (form := _FORM_OF_SUFFIX.get(Path(path).suffix.lower())) is None:
        raise file_error(path, "end the name with .npy, .h5, .tsv, .csv or .phy to choose a form.")
    return form


def write_matrix(
    path: output.PathLike,
    distances: NDArray[np.floating],
    row_names: Sequence[str],
    column_names: Sequence[str] | None = None,
    *,
    force: bool = False,
    inputs: Iterable[output.PathLike] = (),
) -> None:
    """Write a matrix, whole or not at all. Every form keeps every bit of the numbers."""
    form = form_to_write(path)
    columns = row_names if column_names is None else column_names
    if form == "phy" and list(columns) != list(row_names):
        raise file_error(path, "PHYLIP holds only all against all. Use .tsv, .h5 or .npy.")
    with output.atomic_file(path, force, inputs) as partial:
        if form == "h5":
            with hdf5_matrix(partial, row_names, columns, distances.dtype) as dataset:
                for rows in _bands(len(distances), "Writing distances"):
                    dataset[rows] = distances[rows]
            return
        with partial.open("wb") as file:
            if form == "npy":
                _write_npy(file, distances)
            elif form == "phy":
                matrix_text.write_phylip(file, distances, row_names)
            else:
                separator = "\t" if form == "tsv" else ","
                matrix_text.write_table(file, distances, row_names, columns, separator)


@contextmanager
def hdf5_matrix(
    path: Path, row_names: Sequence[str], column_names: Sequence[str], dtype: DTypeLike
) -> Iterator[Any]:
    """Start the h5 form and give its `distances` dataset, to be filled in any order."""
    from pgrfast import hdf5

    shape = len(row_names), len(column_names)
    chunks = tuple(min(side, _CHUNK_SIDE) for side in shape) if all(shape) else None
    with hdf5.create(path) as file:
        file.attrs["format"] = _HDF5_FORMAT
        file["samples"] = np.array(row_names, hdf5.TEXT)
        file["columns"] = np.array(column_names, hdf5.TEXT)
        yield hdf5.AreaWriter(file.create_dataset("distances", shape, dtype, chunks=chunks))


def read_matrix(path: output.PathLike, check_size: SizeCheck = lambda *_: None) -> Matrix | None:
    """Read a square matrix of distances, or return None if the file holds something else.

    `check_size` gets the samples and the bytes per distance before a matrix is loaded.
    """

    def allocate(n: int, dtype: DTypeLike = np.float64) -> NDArray[np.floating]:
        check_size(n, np.dtype(dtype).itemsize)
        return np.empty((n, n), dtype)

    file = Path(path)
    head = read_head(file, 8)
    if npy.recognizes(file, head):
        return _read_npy(file)
    if stored.recognizes(file, head):
        return _read_hdf5(file, allocate)
    found = matrix_text.read(file, allocate)
    return Matrix(*found) if found else None


def _bands(n_rows: int, activity: str) -> Iterator[slice]:
    """Rows in bands of whole chunks, which give progress and Ctrl-C their turn."""
    with progress.task(activity, n_rows) as advance:
        for rows in ranges(n_rows, _CHUNK_SIDE):
            yield rows
            advance(rows.stop - rows.start)


def _write_npy(file: BinaryIO, distances: NDArray[np.floating]) -> None:
    header = np.lib.format.header_data_from_array_1_0(distances) | {"fortran_order": False}
    np.lib.format.write_array_header_1_0(file, header)
    for rows in _bands(len(distances), "Writing distances"):
        file.write(np.ascontiguousarray(distances[rows]).data)


def _read_npy(path: Path) -> Matrix | None:
    """Dosage comes as .npy too. Distances are square, with nothing on the diagonal."""
    values = npy.load(path)
    square = values.ndim == 2 and len(values) == values.shape[1] and values.dtype.kind in "fiu"
    # A Python loop, because each value may have to come from the disk and Ctrl-C must act.
    is_matrix = square and not any(value >= 1 for value in values.diagonal())
    return Matrix(values, None) if is_matrix else None


def _read_hdf5(path: Path, allocate: Callable[..., NDArray[np.floating]]) -> Matrix | None:
    from pgrfast import hdf5

    with hdf5.read_errors(path), hdf5.open_file(path) as file:
        if hdf5.format_name(file) != _HDF5_FORMAT:
            return None
        names, dataset = file["samples"].asstr("utf-8")[:].tolist(), file["distances"]
        if names != file["columns"].asstr("utf-8")[:].tolist():
            raise InputError(f"{path} compares two sets of samples. A tree needs all against all.")
        distances = allocate(len(names), dataset.dtype)
        for rows in _bands(len(names), f"Reading {path.name}"):
            distances[rows] = dataset[rows]
        return Matrix(distances, names)
