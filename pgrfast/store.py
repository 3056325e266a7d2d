"""The HDF5 genotype store, as docs/store.md defines it."""

import json
import os
import weakref
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from isal.isal_zlib import crc32
from numpy.typing import NDArray

from pgrfast import hdf5
from pgrfast.blocks import Provenance, Source, check_unique
from pgrfast.calls import BYTES_PER_MARKER, Calls, CodingTable, locate, plane_offsets
from pgrfast.coding import DIPLOID, Coding
from pgrfast.errors import ForeignStoreError, StoreError, StoreTooNewError
from pgrfast.output import PathLike, atomic_file
from pgrfast.sites import Sites

FORMAT_NAME = "pgrfast-genotypes"
FORMAT_VERSION = 1


def write_store(
    path: PathLike, source: Source, force: bool = False, inputs: Iterable[PathLike] = ()
) -> tuple[int, int]:
    """Write a stream of blocks to a store, in constant memory, and return its shape."""
    check_unique(source.samples)
    with (
        atomic_file(path, force, inputs) as temporary,
        hdf5.create(temporary) as file,
    ):
        table = CodingTable()
        planes = hdf5.TiledWriter(file, "planes", (len(source.samples) + 7) // 8, np.uint8)
        coding_ids = hdf5.TiledWriter(file, "marker_coding", None, np.dtype("<i4"))
        sites = hdf5.TiledWriter(file, "sites", None, np.uint8)
        for block in source.blocks:
            planes.append(block.calls.planes)
            coding_ids.append(table.ids_of(block.calls))
            sites.append(np.frombuffer(block.sites.text, np.uint8))
        for writer in (planes, coding_ids, sites):
            writer.finish()
        hdf5.write_strings(file, "samples", source.samples)
        if source.groups is not None:
            hdf5.write_strings(file, "groups", source.groups)
        hdf5.write_text(file, "codings", "".join(f"{coding}\n" for coding in table.codings))
        hdf5.write_text(file, "provenance", _provenance_json(source.provenance))
        file.attrs["format"] = np.bytes_(FORMAT_NAME)
        file.attrs["version"] = FORMAT_VERSION
        return len(source.samples), coding_ids.n_rows


class Store:
    """An open store, as the backing of `Genotypes`. Every read is checked against its checksum.

    It takes no file locks, reopens the file in a forked or unpickled copy, and refuses to go on
    there if the file has been replaced by one with other content.
    """

    is_on_disk = True

    def __init__(self, path: PathLike, fingerprint: int | None = None) -> None:
        self.path = Path(path).absolute()
        self._fingerprint = fingerprint
        self._opened: tuple[int, dict[str, hdf5.TiledReader]] | None = None
        with hdf5.read_errors(self.path):
            readers = self._readers()
            self.samples = readers["samples"].strings()
            self.groups = readers["groups"].strings() if "groups" in readers else None
            self.coding_ids: NDArray[np.int32] = readers["marker_coding"].read()
            codings = readers["codings"].text().splitlines()
            self.codings = tuple(map(Coding.parse, codings)) or (DIPLOID,)
            self._first_plane = plane_offsets(self.coding_ids, self.codings)
            expected = (self._first_plane[-1], (len(self.samples) + 7) // 8)
            if readers["planes"].shape != expected:
                raise ValueError("its planes do not match its samples and markers")
            record = json.loads(readers["provenance"].text())
            self.provenance = Provenance(
                "store", [self.path], record["coding"], Counter(record["dropped"])
            )

    def __reduce__(self) -> tuple[type["Store"], tuple[Path, int | None]]:
        return Store, (self.path, self._fingerprint)

    @property
    def nbytes(self) -> int:
        return len(self.coding_ids) * BYTES_PER_MARKER

    @cached_property
    def sites(self) -> Sites:
        with hdf5.read_errors(self.path):
            return Sites(self._readers()["sites"].read().tobytes())

    def window(self, markers: slice, samples: slice) -> Calls:
        rows, columns, n_samples = locate(self._first_plane, len(self.samples), markers, samples)
        with hdf5.read_errors(self.path):
            planes = self._readers()["planes"].read(rows, columns)
        return Calls(n_samples, planes, self.coding_ids[markers], self.codings)

    def _readers(self) -> dict[str, hdf5.TiledReader]:
        # Threads that race here each open the file, which does no harm.
        if self._opened is None or self._opened[0] != os.getpid():
            opened = ExitStack()
            weakref.finalize(self, opened.close)  # also at exit, while HDF5 can still call Python
            file = opened.enter_context(hdf5.open_file(self.path))
            _check_format(self.path, file)
            readers = {name: hdf5.TiledReader(file, name) for name in file["checksums"]}
            fingerprint = crc32(b"".join(readers[name].checksums.tobytes() for name in readers))
            if self._fingerprint not in (None, fingerprint):
                raise StoreError(f"{self.path} was replaced while in use. Read it again.")
            self._fingerprint, self._opened = fingerprint, (os.getpid(), readers)
        return self._opened[1]


def _provenance_json(provenance: Provenance) -> str:
    return json.dumps(
        {
            "format": provenance.format,
            "files": [file.name for file in provenance.files],  # no paths: stores get shared
            "coding": provenance.coding,
            "dropped": {reason: int(count) for reason, count in provenance.dropped.items()},
        }
    )


def _check_format(path: Path, file: Any) -> None:
    if hdf5.format_name(file) != FORMAT_NAME:
        raise ForeignStoreError(
            f"{path} is an HDF5 file, but not a pgrfast genotype store. "
            "Make a store from the original genotypes with pgrfast import."
        )
    if (version := int(file.attrs["version"])) > FORMAT_VERSION:
        raise StoreTooNewError(
            f"{path} has store format version {version}, newer than the version "
            f"{FORMAT_VERSION} that this release reads. Upgrade pgrfast."
        )
