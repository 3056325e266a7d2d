"""Naive Bayes against a slow twin that refits for every sample, and against R's e1071."""

import numpy as np
import pytest
from scipy.stats import norm

from pgrfast import Genotypes
from pgrfast.blocks import MarkerBlock, Provenance, Source
from pgrfast.classifiers import naive_bayes
from pgrfast.classifiers.imputation import median_filled
from pgrfast.classifiers.naive_bayes import NaiveBayes
from pgrfast.datasets import make_collection
from pgrfast.encoding import encode_alleles
from pgrfast.sites import Sites


def from_alleles(*parts):
    """Each part is markers x samples x copies."""
    blocks = [MarkerBlock(encode_alleles(part), Sites.unnamed(len(part))) for part in parts]
    samples = [str(sample) for sample in range(parts[0].shape[1])]
    return Genotypes.from_source(Source(samples, iter(blocks), Provenance()))


def mixed_panel(n, rng, markers=30):
    """Diploid, haploid, tetraploid and multi-allelic markers; constant and empty ones too."""
    parts = []
    for ploidy, n_alleles in [(2, 2), (1, 2), (4, 2), (2, 6)]:
        alleles = rng.integers(n_alleles, size=(markers, n, ploidy))
        alleles[rng.random((markers, n)) < rng.random((markers, 1))] = 0
        alleles[rng.random((markers, n)) < rng.random((markers, 1)) ** 4] = -1
        alleles[0], alleles[1] = 0, -1
        parts.append(alleles)
    return from_alleles(*parts)


def refitted_scores(g, labels, model, leave_out, n_reference):
    codes = g.calls().to_codes().T
    dosage = g.to_dosage().astype(float) / 2
    levels = np.array([len(g.backing.codings[k].genotypes) for k in g.backing.coding_ids])
    scores = np.full((len(g), labels.max() + 1), -np.inf)
    for sample, own in enumerate(codes):
        known = np.arange(len(g)) < n_reference
        known[sample] &= not leave_out
        frequency = (codes[known] == own).sum(0) / np.maximum((codes[known] > 0).sum(0), 1)
        for label in np.unique(labels[known & (labels >= 0)]):
            rows = known & (labels == label)
            count, called = (codes[rows] == own).sum(0), (codes[rows] > 0).sum(0)
            if model == "frequency":
                chance = np.where(frequency > 0, (count + frequency) / (called + 1), 1)
            elif model == "laplace":
                chance = (count + 1) / (called + levels)
            elif rows.sum() > 1:
                sd = dosage[rows].std(0, ddof=1)
                chance = norm.pdf(dosage[sample], dosage[rows].mean(0), np.where(sd, sd, 0.001))
                chance[chance == 0] = 0.001
            else:
                continue
            scores[sample, label] = np.log(rows.sum()) + np.log(chance[own > 0]).sum()
    return scores


def relative(scores):
    with np.errstate(invalid="ignore"):
        return scores - scores.max(axis=1, keepdims=True)


@pytest.mark.parametrize("model", ["frequency", "laplace", "gaussian"])
@pytest.mark.parametrize(("n", "n_classes"), [(2, 2), (9, 3), (64, 2), (65, 17)])
@pytest.mark.parametrize("leave_out", [True, False])
def test_scores_equal_refitting(simd, model, n, n_classes, leave_out):
    rng = np.random.default_rng(n)
    g = mixed_panel(n, rng)
    g = median_filled(g) if model == "gaussian" else g
    labels = rng.integers(-1, n_classes, n).astype(np.int32)
    labels[0] = n_classes - 1
    n_reference = n if leave_out else n - n // 4
    labels[n_reference:] = -1
    ours = NaiveBayes(g, model, leave_out=leave_out).scores(labels, n_reference)
    twin = refitted_scores(g, labels, model, leave_out, n_reference)
    tolerance = 5e-3 if model == "gaussian" else 3e-4
    np.testing.assert_allclose(relative(ours), relative(twin), atol=tolerance)


@pytest.mark.parametrize("model", ["frequency", "gaussian"])
def test_scores_ignore_path_threads_blocks_and_sample_order(simd, monkeypatch, model):
    rng = np.random.default_rng(0)
    g = median_filled(mixed_panel(150, rng, markers=80))
    labels = rng.integers(110, size=150).astype(np.int32)  # every tile width
    order = rng.permutation(150)
    with monkeypatch.context() as patch:
        patch.setattr(naive_bayes, "_CALLS_PER_READ", 1)
        shuffled = NaiveBayes(g.select(samples=order), model, threads=3).scores(labels[order])
    monkeypatch.setenv("PGRFAST_SIMD", "portable")
    np.testing.assert_array_equal(shuffled, NaiveBayes(g, model, threads=1).scores(labels)[order])


def test_a_batch_equals_its_rows_alone(simd, monkeypatch):
    rng = np.random.default_rng(1)
    classifier = NaiveBayes(mixed_panel(20, rng))
    labels = rng.integers(-1, 5, (40, 20)).astype(np.int32)
    labels[7], labels[8] = labels[3], -1
    monkeypatch.setattr(naive_bayes, "_SCORES_PER_STEP", 3000)
    calls = classifier(labels)
    np.testing.assert_array_equal(calls, [classifier(row[None])[0] for row in labels])
    assert (calls[8] == -1).all()


def test_a_tie_is_ambiguous():
    g = Genotypes.from_dosage([[0], [2], [np.nan]])
    assert NaiveBayes(g)(np.array([[0, 1, -1]], np.int32)).tolist() == [[1, 0, -1]]


def test_the_default_is_not_swayed_by_a_large_class():
    collection = make_collection(150, 600, 8, skew=2.5, mislabelled=0, hybrids=0, missing=0.2)
    labels = np.unique(list(collection.labels.values()), return_inverse=True)[1].astype(np.int32)
    small = np.bincount(labels)[labels] < 10
    default, laplace = (
        np.mean((NaiveBayes(collection.genotypes, model)(labels[None])[0] == labels)[small])
        for model in ("frequency", "laplace")
    )
    assert default > laplace + 0.3


@pytest.mark.parametrize("model", ["gaussian", "laplace"])
def test_calls_equal_e1071(r_script, tmp_path, model):
    collection = make_collection(36, 40, 5, drift=0.05, missing=0.1, seed=3)
    g = collection.genotypes
    labels = np.unique(list(collection.labels.values()), return_inverse=True)[1].astype(np.int32)
    labels[0], labels[1:3] = 5, 6  # classes too small for a standard deviation
    np.savetxt(tmp_path / "x", np.column_stack([labels, g.to_dosage()]))
    columns = {
        "gaussian": "lapply(x, function(v) replace(v, is.na(v), median(v, na.rm=TRUE)))",
        "laplace": "lapply(x, factor, levels=0:2)",
    }
    printed = r_script(
        "e1071",
        f"""x <- read.table('{(tmp_path / "x").as_posix()}', na.strings='nan'); y <- factor(x[[1]])
        x <- x[-1]; x <- as.data.frame({columns[model]})
        model <- function(rows) naiveBayes(x[rows,], y[rows], laplace=1)
        call <- function(fit, ask) as.character(predict(model(fit), x[ask,]))
        cat(call(TRUE, TRUE), sapply(seq_along(y), function(i) call(-i, i)))""",
    )
    g = median_filled(g) if model == "gaussian" else g
    ours = [NaiveBayes(g, model, leave_out=out)(labels[None])[0] for out in (False, True)]
    assert np.concatenate(ours).tolist() == [int(call) for call in printed.split()]


def test_underflowing_densities_follow_e1071(r_script):
    # One heterozygote in n gives the other homozygote z = 2 sqrt(n): past R's limit from n = 373.
    sizes = (370, 375)
    dosage = np.zeros(sum(sizes) + 1)
    dosage[[0, sizes[0], -1]] = 1, 1, 2
    labels = np.repeat([0, 1, -1], [*sizes, 1]).astype(np.int32)
    g = median_filled(Genotypes.from_dosage(dosage[:, None]))
    ours = NaiveBayes(g, "gaussian").scores(labels)[-1]
    code = "for (n in c(370, 375)) {x <- c(1, rep(0, n - 1)); cat(dnorm(2, mean(x), sd(x)), '')}"
    densities = np.array(r_script("e1071", code).split(), float)
    assert densities[0] > densities[1] == 0
    np.testing.assert_allclose(ours, np.log([densities[0], 0.001]) + np.log(sizes), atol=0.05)


@pytest.mark.parametrize("n", [1, 6, 7, 70])
def test_filling_is_the_median_of_the_non_major_dosage(n):
    rng = np.random.default_rng(n)
    parts = [rng.integers(k, size=(60, n, ploidy)) for ploidy, k in [(2, 2), (4, 2), (2, 4)]]
    expected = []
    for alleles in parts:
        alleles[rng.random((60, n)) < 0.4] = -1
        for marker in alleles:
            called = marker[:, 0] >= 0
            major = np.bincount(marker[called].ravel(), minlength=1).argmax()
            dosage = (marker != major).sum(axis=1)
            expected.append(
                np.where(called, dosage, np.median(dosage[called]) if called.any() else 0)
            )
    np.testing.assert_array_equal(median_filled(from_alleles(*parts)).to_dosage().T / 2, expected)


def test_filling_learns_from_the_donors_alone():
    g = Genotypes.from_dosage([[0], [1], [2], [2], [2], [np.nan]])
    assert median_filled(g, donors=np.arange(6) < 2).to_dosage()[-1, 0] / 2 == 0.5
