"""The package's layers and public names."""

import ast
import inspect
from graphlib import TopologicalSorter
from pathlib import Path

import pgrfast

PACKAGE = Path(pgrfast.__file__).parent

# From the bottom up, as in docs/architecture.md. Modules of one layer may use each other.
LAYERS = [
    "cgroups errors",
    "_kernels arguments blas dask_backend memory output parallel progress workers",
    "alignment alleles blocks calls coding encoding genotypes hdf5 quality site_arrays sites"
    " stacking store summary datasets",
    "io",
    "comparison cuts distances neighbors newick subtrees tiles trees",
    "classifiers traits",
    "curation estimators studies",
    "report",
    "cli __main__",
]
LAYER_OF = {name: level for level, names in enumerate(LAYERS) for name in names.split()}


def imports_in(node):
    """The parts of pgrfast that code imports. A result's `save` alone may reach its writer."""
    if isinstance(node, ast.FunctionDef) and node.name == "save":
        return
    if isinstance(node, ast.ImportFrom) and node.module.startswith("pgrfast"):
        names = node.module.split(".")[1:2] or [alias.name for alias in node.names]
        yield from (name for name in names if name != "__version__")
    for child in ast.iter_child_nodes(node):
        yield from imports_in(child)


def test_imports_point_down_and_never_in_a_circle():
    uses = {}
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        imported = set(imports_in(ast.parse(path.read_text("utf-8")))) - {part}
        assert not {name for name in imported if LAYER_OF[name] > LAYER_OF[part]}, path
        uses.setdefault(part, set()).update(imported)
    assert set(TopologicalSorter(uses).static_order()) == set(LAYER_OF)


def test_type_checkers_see_the_public_names():
    source = ast.parse((PACKAGE / "__init__.py").read_text())
    aliases = (node for node in ast.walk(source) if isinstance(node, ast.alias))
    assert {alias.asname for alias in aliases if alias.asname} == {*dir(pgrfast)} - {"__version__"}


def test_public_functions_have_examples():
    public = [getattr(pgrfast, name) for name in pgrfast.__all__]
    assert [f.__name__ for f in public if inspect.isfunction(f) and ">>>" not in f.__doc__] == []
