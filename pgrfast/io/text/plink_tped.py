"""PLINK's .tped: four columns about a marker, then two alleles for each sample of its .tfam."""

from pgrfast.blocks import Provenance, Source
from pgrfast.io.options import ReadOptions
from pgrfast.io.plink_samples import companion, read_samples
from pgrfast.io.text.chunks import Chunk, join_columns
from pgrfast.io.text.document import BLANKS, Document
from pgrfast.io.text.packing import Markers, Packed, pack_all, pack_chunk
from pgrfast.io.text.plink_ped import NAMED_ALLELES
from pgrfast.io.text.scanning import RowFormat, scan

_MARKER_COLUMNS = 4


def recognizes(document: Document) -> bool:
    return document.has_suffix(".tped")


def open_source(document: Document, options: ReadOptions) -> Source:
    tfam = companion(document.path, ".tfam")
    samples, groups = read_samples(tfam)

    def pack(chunk: Chunk) -> list[Packed]:
        chromosomes, ids, _, positions = chunk.text
        markers = Markers(ids, chromosomes, positions)
        return pack_chunk(document.path, chunk, NAMED_ALLELES, markers, samples)

    chunks = scan(document, 1, RowFormat(BLANKS, _MARKER_COLUMNS, 2 * len(samples)), options)
    provenance = Provenance("tped", [document.path, tfam])
    blocks = pack_all(pack, join_columns(chunks, 2, options.threads), provenance, options.threads)
    return Source(samples, blocks, provenance, groups)
