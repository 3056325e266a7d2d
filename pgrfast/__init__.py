"""Find misnamed accessions in gene banks; fast genotype distances, trees and neighbour votes."""

import importlib
from typing import TYPE_CHECKING

__version__ = "0.1.0"

# Each name is imported when first used, so that `import pgrfast` costs next to nothing.
_MODULE_OF = {
    "Genotypes": "genotypes",
    "InputError": "errors",
    "Neighbors": "neighbors",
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
_PUBLIC_MODULES = ("datasets", "errors", "estimators", "memory")

if TYPE_CHECKING:
    from pgrfast import datasets as datasets
    from pgrfast import errors as errors
    from pgrfast import estimators as estimators
    from pgrfast import memory as memory
    from pgrfast.curation.assignment import assign as assign
    from pgrfast.curation.auditing import audit as audit
    from pgrfast.distances import distance as distance
    from pgrfast.errors import InputError as InputError
    from pgrfast.errors import PgrfastError as PgrfastError
    from pgrfast.genotypes import Genotypes as Genotypes
    from pgrfast.io.passport import read_labels as read_labels
    from pgrfast.io.reading import import_genotypes as import_genotypes
    from pgrfast.io.reading import read as read
    from pgrfast.neighbors import Neighbors as Neighbors
    from pgrfast.neighbors import nearest_neighbors as nearest_neighbors
    from pgrfast.progress import verbose as verbose
    from pgrfast.studies.classification import classify as classify
    from pgrfast.studies.prediction import predict as predict
    from pgrfast.studies.species import simulate_species as simulate_species
    from pgrfast.studies.trait import simulate_trait as simulate_trait
    from pgrfast.trees import Tree as Tree
    from pgrfast.trees import neighbor_joining as neighbor_joining
else:
    __all__ = [*_MODULE_OF]

    def __getattr__(name: str) -> object:
        if name in _PUBLIC_MODULES:
            return importlib.import_module(f"pgrfast.{name}")
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'pgrfast' has no attribute {name!r}")
        return getattr(importlib.import_module(f"pgrfast.{_MODULE_OF[name]}"), name)

    def __dir__() -> list[str]:
        return [*_MODULE_OF, *_PUBLIC_MODULES, "__version__"]
