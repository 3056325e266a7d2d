"""Recognise a genotype file by its content, and open it with its format's module.

A format with a signature has `recognizes(path, head)`, where `head` is the start of the
decompressed content, and `open_source(path, options)`. The others are in `pgrfast.io.text`.
"""

import importlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from pgrfast.blocks import Source, check_unique
from pgrfast.errors import InputError, file_error
from pgrfast.io.options import ReadOptions
from pgrfast.io.streams import read_head

# Names and modules, in the order in which they are tried.
_SIGNED = {
    "store": "stored",
    "bed": "plink_bed",
    "pgen": "pgen",
    "npy": "npy",
    "bcf": "bcf",
    "vcf": "vcf",
}
_TEXT = {
    "tped": "text.plink_tped",
    "dart": "text.dart",
    "hapmap": "text.hapmap",
    "raw": "text.plink_raw",
    "long": "text.long_table",
    "genepop": "text.genepop",
    "genetix": "text.genetix",
    "ped": "text.plink_ped",
    "structure": "text.structure",
    "table": "text.table",
}
FORMATS = _SIGNED | _TEXT

_HEAD_BYTES = 1 << 16


def open_file(path: Path, options: ReadOptions) -> Source:
    """Open one genotype file."""
    name = recognize(path, options)
    source: Source = _module(name).open_source(path, options) if name else _open_text(path, options)
    if options.rename_repeats:
        source.samples = numbered_repeats(source.samples)
    if "" in source.samples:
        number = source.samples.index("") + 1
        raise file_error(path, f"sample number {number:,} has no ID. {_RENAME}")
    try:
        check_unique(source.samples, path)
    except InputError as error:
        raise InputError(f"{error} {_RENAME}") from None
    return source


_RENAME = "To have them numbered instead, add --rename-repeats (rename_repeats=True in Python)."


def recognize(path: Path, options: ReadOptions) -> str | None:
    """The name of a file's format, or None for one of the text formats."""
    if options.format is not None and options.format not in FORMATS:
        raise InputError(f"There is no format {options.format!r}. Use one of {', '.join(FORMATS)}.")
    head = read_head(path, _HEAD_BYTES)
    if len(head) < _HEAD_BYTES and not head.strip():
        raise file_error(path, "the file is empty. Copy or export it again.")
    if options.format is not None:
        return options.format if options.format in _SIGNED else None
    return next((name for name in _SIGNED if _module(name).recognizes(path, head)), None)


def _open_text(path: Path, options: ReadOptions) -> Source:
    from pgrfast.io.text.document import Document

    document = Document(path, options.genotype_sheet)
    recognized = (name for name in _TEXT if _module(name).recognizes(document))
    name = options.format or next(recognized, None)
    if name is None:
        problem = f"this is no genotype format that pgrfast reads ({', '.join(FORMATS)})."
        raise file_error(path, f"{problem} Check that it is the right file.")
    source: Source = _module(name).open_source(document, options)
    return source


def numbered_repeats(samples: Sequence[str]) -> list[str]:
    """`a, a, b` becomes `a, a.2, b`, and samples with no ID become 1, 2 and so on."""
    taken, counts, renamed = {*samples, ""}, Counter[str](), []
    for sample in samples:
        counts[sample] += 1
        name = sample
        if counts[sample] > 1 or not sample:
            while (name := f"{sample}{'.' * bool(sample)}{counts[sample]}") in taken:
                counts[sample] += 1
            taken.add(name)
        renamed.append(name)
    return renamed


def _module(name: str) -> ModuleType:
    return importlib.import_module(f"pgrfast.io.{FORMATS[name]}")
