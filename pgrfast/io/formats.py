"""Recognise a genotype file by its content, and open it with its format's module.

A format module has `recognizes(path, head)`, where `head` is the start of the decompressed
content, and `open_source(path, options)`.
"""

import gzip
import importlib
import importlib.util
from pathlib import Path
from types import ModuleType

from pgrfast.blocks import Source, check_unique
from pgrfast.errors import InputError, file_error
from pgrfast.io.options import ReadOptions

# In the order in which they are tried.
FORMATS = {
    "store": "stored",
    "bed": "plink_bed",
    "pgen": "pgen",
    "npy": "npy",
    "bcf": "bcf",
    "vcf": "vcf",
}

_HEAD_BYTES = 1 << 16


def open_file(path: Path, options: ReadOptions) -> Source:
    """Open one genotype file."""
    source: Source = _module(recognize(path, options)).open_source(path, options)
    check_unique(source.samples, path)
    return source


def recognize(path: Path, options: ReadOptions) -> str:
    """The name of a file's format."""
    if options.format is not None and options.format not in FORMATS:
        raise InputError(f"There is no format {options.format!r}. Use one of {', '.join(FORMATS)}.")
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        if head.startswith(b"\x1f\x8b"):
            with gzip.open(path) as file:
                head = file.read(_HEAD_BYTES)
    except (OSError, EOFError) as error:
        raise file_error(path, f"cannot be read: {error}") from error
    if not head:
        raise file_error(path, "the file is empty.")
    if options.format is not None:
        return options.format
    for name, module in FORMATS.items():
        landed = importlib.util.find_spec(f"pgrfast.io.{module}")
        if landed and _module(name).recognizes(path, head):
            return name
    raise file_error(path, f"not a genotype format that pgrfast reads ({', '.join(FORMATS)}).")


def _module(name: str) -> ModuleType:
    return importlib.import_module(f"pgrfast.io.{FORMATS[name]}")
