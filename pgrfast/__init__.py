"""Find misnamed accessions in gene banks; fast genotype distances, trees and neighbour votes."""

import importlib
from typing import TYPE_CHECKING

__version__ = "0.1.0"

# Each name is imported when first used, so that `import pgrfast` costs next to nothing.
_MODULE_OF = {
    "Genotypes": "genotypes",
    "InputError": "errors",
    "PgrfastError": "errors",
    "Tree": "trees",
    "assign": "curation.assignment",
    "audit": "curation.auditing",
    "classify": "studies.classification",
    "distance": "distances",
    "import_genotypes": "io.reading",
    "nearest_neighbors": "neighbors",
    "neighbor_joining": "trees",
    "predict": "studies.prediction",
    "read": "io.reading",
    "read_labels": "io.passport",
    "simulate_species": "studies.species",
    "simulate_trait": "studies.trait",
    "verbose": "progress",
}
_PUBLIC_MODULES = ("datasets", "errors", "estimators")

if not TYPE_CHECKING:
    __all__ = [*_MODULE_OF]

    def __getattr__(name: str) -> object:
        if name in _PUBLIC_MODULES:
            return importlib.import_module(f"pgrfast.{name}")
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'pgrfast' has no attribute {name!r}")
        return getattr(importlib.import_module(f"pgrfast.{_MODULE_OF[name]}"), name)

    def __dir__() -> list[str]:
        return [*_MODULE_OF, *_PUBLIC_MODULES, "__version__"]
