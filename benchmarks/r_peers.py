"""R's classifiers as jobs that time themselves, without starting R or reading the data."""

import subprocess

import numpy as np
from harness import THREADS, need

TREES = 10_000


def filled(genotypes):
    dosage = genotypes.to_dosage()
    return np.where(np.isnan(dosage), np.nan_to_num(np.nanmedian(dosage, axis=0)), dosage)


def ranger(genotypes, labels, trees, folder):
    """Growing 10,000 trees and voting out of bag, scaled up from `trees`."""
    code = f"""
        grow <- function(trees) system.time(ranger::ranger(
            x=x, y=y, num.trees=trees, num.threads={THREADS}, write.forest=FALSE, verbose=FALSE
        ))[['elapsed']]
        setup <- min(grow(1), grow(1))
        cat(setup + (grow({trees}) - setup) * {TREES / trees})"""
    return _job(code, genotypes, labels, folder)


def e1071(genotypes, labels, folder):
    """Fitting naive Bayes and predicting its own training set."""
    code = """
        library(e1071); x <- as.data.frame(x)
        cat(system.time(predict(naiveBayes(x, y, laplace=1), x))[['elapsed']])"""
    return _job(code, genotypes, labels, folder)


def _job(code, genotypes, labels, folder):
    """`code` finds the filled dosage in x and the labels in y, and prints its seconds."""
    need("Rscript")

    def run():
        table = np.column_stack([labels, filled(genotypes)])
        table.T.astype(np.float32).tofile(folder / "table")
        load = f"""
            x <- matrix(readBin('{folder / "table"}', 'double', {table.size}, size=4), {len(table)})
            y <- factor(x[, 1]); x <- x[, -1]; colnames(x) <- seq_len(ncol(x))"""
        return float(subprocess.check_output(["Rscript", "-e", load + code]))

    return run
