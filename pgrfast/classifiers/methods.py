"""The species classifiers by name. A line in METHODS offers one to `classify` and the study."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from pgrfast.arguments import chosen_methods
from pgrfast.classifiers.audit.classifier import AuditClassifier
from pgrfast.classifiers.naive_bayes import NaiveBayes
from pgrfast.classifiers.panel import Classifier, Panel, Recipe
from pgrfast.classifiers.voting import TreeVote, one_nearest, three_nearest


class Method(NamedTuple):
    title: str
    prepare: Callable[[Panel, Recipe], Classifier]
    refits: bool = True  # for each labelling, at a cost that grows faster than the samples


def _forest(panel: Panel, recipe: Recipe) -> Classifier:
    calls = panel.forest(recipe.paper).calls
    return partial(calls, trees=recipe.trees, seed=recipe.seed, threads=panel.threads)


def _naive_bayes(panel: Panel, recipe: Recipe) -> Classifier:
    if not recipe.paper:
        return NaiveBayes(panel.genotypes, threads=panel.threads)
    filled = panel.filled().genotypes
    return NaiveBayes(filled, "gaussian", leave_out=not recipe.in_study, threads=panel.threads)


def _laplace_bayes(panel: Panel, recipe: Recipe) -> Classifier:
    genotypes = panel.filled().genotypes if recipe.paper else panel.genotypes
    leave_out = not (recipe.paper and recipe.in_study)
    return NaiveBayes(genotypes, "laplace", leave_out=leave_out, threads=panel.threads)


METHODS = {
    "3nn": Method("Conservative 3 nearest neighbours", three_nearest, refits=False),
    "1nn": Method("Nearest neighbour", one_nearest, refits=False),
    "nj": Method("Neighbour-joining tree", TreeVote, refits=False),
    "rf": Method("Random forest", _forest),
    "nb": Method("Naive Bayes", _naive_bayes),
    "nb-laplace": Method("Naive Bayes, Laplace smoothing", _laplace_bayes),
    "audit": Method("The rule of pgrfast audit", AuditClassifier),
}
PAPER_METHODS = ("3nn", "1nn", "nj", "rf", "nb")


def prepare(name: str, panel: Panel, recipe: Recipe | None = None) -> Classifier:
    """Do all of a method's work that does not depend on the labels.

    >>> import numpy as np, pgrfast
    >>> panel = Panel(pgrfast.Genotypes.from_dosage([[0, 0], [0, 0], [0, 1], [2, 2], [2, 2]]))
    >>> prepare("3nn", panel)(np.array([[0, 1, 0, 1, 1]], np.int32)).tolist()
    [[0, 0, 0, 1, 1]]
    """
    return METHODS[name].prepare(panel, recipe or Recipe())


def method_names(methods: str | Iterable[str]) -> tuple[str, ...]:
    """Check a list of methods, which may be one text with commas. Repeats are dropped."""
    return chosen_methods(methods, METHODS)
